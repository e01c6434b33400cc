# The space station module of Qian et al. (2022), with 10 readings of each gyroscope.
# The matrices are not shipped: give the path of your copy of the SLICOT benchmark "iss".
#   backcast compare -options_file runs/published/iss-limited.yaml -system iss.mat
times: "1:1:10"
noise_std: [2.5e-3, 5e-4, 5e-4]
prior:
  type: spinup
  input: system
rank: 30
