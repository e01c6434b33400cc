# shellcheck shell=bash disable=SC2034
# Sourced by the set-up scripts. It changes to the top of the checkout.
cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit

build_packages=(
  cmake g++ gcc make ninja-build pkg-config
  libpetsc-real-dev libslepc-real-dev libopenmpi-dev openmpi-bin libhdf5-openmpi-dev
  libopenblas-dev liblapacke-dev libsuitesparse-dev libeigen3-dev
  libboost-math-dev libcerf-dev libcsv-dev libfmt-dev libhowardhinnant-date-dev libmatio-dev
  libmuparser-dev libpng-dev librandom123-dev libutf8proc-dev libyaml-cpp-dev nlohmann-json3-dev
  zlib1g-dev
)
test_packages=(libgmock-dev libgtest-dev gmsh python3-h5py
  python3-matplotlib python3-meshio python3-scipy)

# Installs those of these Debian packages that are missing.
install_missing() {
  local package missing=() as_root=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] ||
      missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  if ! command -v apt-get >/dev/null; then
    echo "This script installs with apt. On other systems, see docs/install.md." >&2
    return 1
  fi
  ((EUID == 0)) || as_root=(sudo)
  echo "Installing ${missing[*]}"
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}"
}

# Installs the packages that a build needs, unless PETSC_DIR names the user's own stack.
install_dependencies() {
  [[ -z ${PETSC_DIR:-} ]] || return 0
  install_missing "$@"
  export CMAKE_GENERATOR=${CMAKE_GENERATOR:-Ninja}
}

# nproc would heed the user's OpenMP settings.
cores() { env -u OMP_NUM_THREADS -u OMP_THREAD_LIMIT nproc; }

# A job for each core, as far as there are 2 GB of free memory for each.
build_jobs() {
  awk -v cores="$(cores)" '/^MemAvailable/ { n = int($2 / 2e6) }
    END { print (n < 1 ? 1 : n < cores ? n : cores) }' /proc/meminfo
}
