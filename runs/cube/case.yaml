# A unit cube held at zero on its faces, with 16 sensors.
#   backcast reduce -options_file runs/cube/case.yaml
box: [16, 16, 16]
diffusivity: 0.05
sensors: sensors.csv
times: "0.02:0.02:2"
noise_std: 0.01
prior:
  scale: 10
  exponent: 2
