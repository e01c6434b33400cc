#!/usr/bin/env bash
# Usage: tests/fuzz/run.sh SECONDS [PARSER...]
# Builds the fuzzers with Clang 16 or later and runs each for so long. Findings stay in build-fuzz/work.
set -euo pipefail
root=$(realpath "$(dirname "$0")/../..")
seconds=$1
shift
(($#)) || set -- log sites times matrix gmsh case_file

CC=${CC:-clang-16} CXX=${CXX:-clang++-16} cmake -S "$root" -B "$root/build-fuzz" -DBACKCAST_FUZZ=ON -DBACKCAST_TESTS=OFF >/dev/null
cmake --build "$root/build-fuzz" --target fuzzers --parallel "$(nproc)" >/dev/null
mkdir -p "$root/build-fuzz/work"
cd "$root/build-fuzz/work"

# MPI leaks by design.
export ASAN_OPTIONS=detect_leaks=0:allocator_may_return_null=1
for parser in "$@"; do
  seeds=$root/tests/fuzz/seeds/$parser
  [[ $parser != gmsh ]] || seeds=$root/tests/data/gmsh
  mkdir -p "$parser"
  "../tests/fuzz/fuzz_$parser" -max_total_time="$seconds" -max_len=8192 -timeout=60 \
    -artifact_prefix="$parser-" "$parser" "$seeds" >"$parser.log" 2>&1 ||
    { tail -n 40 "$parser.log" && exit 1; }
  echo "$parser: $(tail -n 1 "$parser.log")"
done
