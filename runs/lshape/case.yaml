# An L-shaped plate, seen whole at one time under Laplacian noise. lshape.msh is made from lshape.geo.
#   backcast simulate -options_file runs/lshape/case.yaml -out seen
#   backcast infer -options_file runs/lshape/case.yaml -field seen/field.csv
mesh: lshape.msh
refine: 1
degree: 2
diffusivity: 0.05
time: 1
probes: probes.csv
noise:
  type: laplace
  scale: 1e-4
  exponent: 1.5
prior:
  scale: 10
  exponent: 2
