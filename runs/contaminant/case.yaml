# Where was it spilled? A reach of river, 200 m by 50 m, and 12 stations read for 5 minutes.
# Lengths are in metres, times in seconds and concentrations in mg/l.
#   backcast simulate -options_file runs/contaminant/case.yaml -out spill
#   backcast infer -options_file runs/contaminant/case.yaml -data spill/data.csv
box: [120, 30]
box_size: [200, 50]
velocity: ["0.6*(1-((y-25)/30)^2)", 0]
diffusivity: [0.3, 0.1]
decay: 1e-3
dirichlet: xmin=0
insulated: all
sensors: sensors.csv
noise_std: 0.02
prior:
  type: matern
  std: 2
  length: 30
