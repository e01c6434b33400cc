# The case that reduce turned into model.h5, in format version 1.
box: [6, 6]
diffusivity: 0.05
dirichlet: xmin=0.1
sensors: sensors.csv
probes: probes.csv
data: data.csv
noise_std: 0.01
prior:
  scale: 10
  mean: 0.1*y
