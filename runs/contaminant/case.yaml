# Where was it spilled? A reach of river, 200 m by 50 m, and 8 stations read for 5 minutes.
# Lengths are in metres, times in seconds and concentrations in mg/l.
#   backcast infer -options_file runs/contaminant/case.yaml
# data.csv is what simulate makes of -truth "6*exp(-((x-45)^2+(y-20)^2)/200)".
box: [80, 20]
box_size: [200, 50]
velocity: ["0.6*(1-((y-25)/30)^2)", 0]
diffusivity: [0.3, 0.1]
decay: 1e-3
dirichlet: xmin=0
insulated: all
sensors: sensors.csv
data: data.csv
probes: probes.csv
noise_std: 0.02
prior:
  type: matern
  std: 2
  length: 30
