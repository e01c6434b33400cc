# The plate with 200 sensors.
#   backcast reduce -options_file runs/crowd/case.yaml
#   backcast design -options_file runs/crowd/case.yaml -candidates runs/crowd/sensors.csv -count 16
box: [64, 64]
diffusivity: 0.05
sensors: sensors.csv
times: "0.02:0.02:2"
noise_std: 0.01
prior:
  scale: 10
  exponent: 2
