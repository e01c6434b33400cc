# The plate's log, with 80 of its 1,600 readings off by 100 standard deviations.
#   backcast infer -options_file runs/spikes/case.yaml
box: [32, 32]
diffusivity: 0.05
sensors: ../plate/sensors.csv
data: data.csv
probes: ../plate/probes.csv
noise:
  type: laplace
  std: 0.01
prior:
  scale: 10
  exponent: 2
