# A unit square held at zero on its edge, and 16 sensors read 100 times.
#   backcast infer -options_file runs/plate/case.yaml
box: [32, 32]
diffusivity: 0.05
sensors: sensors.csv
data: data.csv
probes: probes.csv
noise_std: 0.01
prior:
  scale: 10
  exponent: 2
