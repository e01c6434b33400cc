#!/usr/bin/env bash
# Installs a build, moves the installed tree, and uses it as a user and as another project would.
# Usage: check.sh BUILD_DIR MPICXX MPIEXEC
set -euo pipefail
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

cmake --install "$1" --prefix "$work/first" >/dev/null
mv first prefix
ldd prefix/bin/backcast | grep "libbackcast.*$work/prefix"
plate=prefix/share/backcast/runs/plate
prefix/bin/backcast infer -options_file $plate/case.yaml -out direct
prefix/bin/backcast reduce -options_file $plate/case.yaml -out saved

example=$work/prefix/share/backcast/runs/library
cmake -S "$example" -B by-cmake -DCMAKE_CXX_FLAGS=-march=native -DCMAKE_PREFIX_PATH="$work/prefix"
cmake --build by-cmake
by-cmake/rod
by-cmake/monitor saved/model.h5 $plate/data.csv | grep , | paste -d, - <(tail -n +2 direct/probes.csv) |
  awk -F, '{ print } $1 == $4 && ($2 - $5)^2 + ($3 - $6)^2 < (2e-3 * $6)^2 && !/nan/ { ++same }
    END { exit same != 8 }'

PKG_CONFIG_PATH=$(dirname "$(find "$work/prefix" -name backcast.pc)"):${PKG_CONFIG_PATH:-}
export PKG_CONFIG_PATH
read -ra flags < <(pkg-config --cflags --libs backcast)
"$2" -std=c++20 "$example/rod.cpp" -o by-pkg-config "${flags[@]}" \
  -Wl,-rpath,"$(pkg-config --variable=libdir backcast)"
"$3" -n 2 ./by-pkg-config
