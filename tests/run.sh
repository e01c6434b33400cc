#!/usr/bin/env bash
# Installs what is missing, builds everything and runs the tests.
# Usage: tests/run.sh [CMAKE_OPTION...]
set -euo pipefail
# shellcheck source=cmake/debian.sh
source "$(dirname "$0")/../cmake/debian.sh"

install_dependencies "${build_packages[@]}" "${test_packages[@]}"
cmake --preset default -DBACKCAST_TESTS=ON "$@"
cmake --build build --parallel "$(build_jobs)"
ctest --preset default --parallel "$(cores)"
