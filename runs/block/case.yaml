# A block of 1 x 1 x 0.5, seen whole at one time under Laplacian noise. Its square section repeats
# many eigenvalues.
#   backcast simulate -options_file runs/block/case.yaml -out seen
#   backcast infer -options_file runs/block/case.yaml -field seen/field.csv
box: [20, 20, 10]
box_size: [1, 1, 0.5]
box_cells: tensor
diffusivity: 0.05
time: 1
noise:
  type: laplace
  scale: 1e-4
  exponent: 2
prior:
  scale: 100
  exponent: 2.5
