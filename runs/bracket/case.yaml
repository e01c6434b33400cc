# How hot was the part when it left the oven? An aluminium block with a steel pin cools in a 20 C
# room while its clamp stays at 25 C. SI units. The first command made bracket.msh.
#   gmsh -3 runs/bracket/bracket.geo -bin
#   backcast infer -options_file runs/bracket/case.yaml
# data.csv is what simulate makes of this case.
mesh: bracket.msh
conductivity: [aluminium=167, steel=16]
capacity: [aluminium=2.42e6, steel=4.0e6]
dirichlet: clamp=25
robin: skin=40
ambient: 20
sensors: sensors.csv
data: data.csv
probes: probes.csv
noise_std: 0.1
prior:
  type: matern
  mean: 120
  std: 15
  length: 0.04
