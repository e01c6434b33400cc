#!/usr/bin/env bash
# Installs what is missing, builds the program, and solves runs/plate on 2 ranks.
set -euo pipefail
# shellcheck source=cmake/debian.sh
source "$(dirname "$0")/../cmake/debian.sh"

install_dependencies "${build_packages[@]}"
cmake --preset default -DBACKCAST_TESTS=OFF
cmake --build build --parallel "$(build_jobs)"

# Open MPI must accept root, and 2 ranks on 1 core.
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
export OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
mpirun -n 2 build/backcast infer -options_file runs/plate/case.yaml -out out/plate
