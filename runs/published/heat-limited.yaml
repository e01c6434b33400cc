# The heat rod of Qian et al. (2022), with 100 readings far apart.
#   backcast compare -options_file runs/published/heat-limited.yaml
system_a: rod/a.mtx
system_c: rod/c.mtx
times: "0.1:0.1:10"
noise_std: 0.008
prior:
  type: spinup
  input: identity
rank: 20
