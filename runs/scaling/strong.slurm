#!/bin/bash
# One problem on ever more ranks. Submit it from the top of the checkout, after setting the
# account, the partition and the modules of your cluster.
#SBATCH --job-name=backcast-strong
#SBATCH --nodes=4
#SBATCH --ntasks-per-node=32
#SBATCH --exclusive
#SBATCH --time=00:30:00

runs/scaling/study.py strong --ranks 4,8,16,32,64,128 --launcher "srun -n" \
  --out "out/strong-$SLURM_JOB_ID" -- \
  infer -options_file runs/plate/case.yaml -box 2000,2000 -format xdmf
