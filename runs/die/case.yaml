# How hot was the die when the mould opened? docs/tutorial.md goes through this case. SI units.
#   gmsh -2 runs/die/die.geo
#   backcast infer -options_file runs/die/case.yaml
# logger.csv is simulated from -truth "90+160*exp(-((x-0.075)^2+(y-0.06)^2)/0.001)", and then given
# a logger's form, gaps and three spikes.
mesh: die.msh
conductivity: [steel=28, copper=350]
capacity: [steel=3.6e6, copper=3.45e6]
robin: [15, channel=3000]
ambient: 20
sensors: sensors.csv
probes: probes.csv
data: logger.csv
start: 2026-03-09 14:30:00
noise_std: 0.2
prior:
  type: matern
  mean: 120
  std: 50
  length: 0.08
