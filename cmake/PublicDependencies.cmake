# The libraries that backcast's headers include. The build and the installed package both use this.

foreach(prefix $ENV{PETSC_DIR} $ENV{SLEPC_DIR} ${PETSC_DIR} ${SLEPC_DIR})
  list(PREPEND CMAKE_PREFIX_PATH ${prefix}/$ENV{PETSC_ARCH} ${prefix})
endforeach()
find_package(PkgConfig REQUIRED)
pkg_check_modules(SLEPC REQUIRED IMPORTED_TARGET SLEPc>=3.18 PETSc>=3.18)

set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI REQUIRED COMPONENTS CXX)
find_package(Eigen3 REQUIRED NO_MODULE)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
