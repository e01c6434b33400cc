# The heat rod of Qian et al. (2022), with 500,000 readings that are nearly continuous.
#   backcast compare -options_file runs/published/heat-ideal.yaml
system_a: rod/a.mtx
system_c: rod/c.mtx
times: "1e-4:1e-4:50"
noise_std: 0.008
prior:
  type: spinup
  input: identity
rank: 20
