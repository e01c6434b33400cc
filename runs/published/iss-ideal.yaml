# The space station module of Qian et al. (2022), with 3,000 readings of each gyroscope.
# The matrices are not shipped: give the path of your copy of the SLICOT benchmark "iss".
#   backcast compare -options_file runs/published/iss-ideal.yaml -system iss.mat
times: "0.1:0.1:300"
noise_std: [2.5e-3, 5e-4, 5e-4]
prior:
  type: spinup
  input: system
rank: 50
