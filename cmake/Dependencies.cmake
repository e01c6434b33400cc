# Finds the libraries and sets public_dependencies, private_dependencies and common_headers.

include(${CMAKE_CURRENT_LIST_DIR}/PublicDependencies.cmake)

set(HDF5_PREFER_PARALLEL ON)
find_package(HDF5 REQUIRED COMPONENTS C)
find_package(LAPACK REQUIRED)
find_package(date REQUIRED)
find_package(ZLIB REQUIRED)
find_package(yaml-cpp REQUIRED)

# A library that ships no usable CMake or pkg-config file.
function(backcast_find target header library)
  find_path(${target}_INCLUDE_DIR ${header} PATH_SUFFIXES suitesparse REQUIRED)
  find_library(${target}_LIBRARY ${library} REQUIRED)
  add_library(${target} INTERFACE IMPORTED)
  target_include_directories(${target} INTERFACE ${${target}_INCLUDE_DIR})
  target_link_libraries(${target} INTERFACE ${${target}_LIBRARY})
endfunction()

find_path(Cblas_INCLUDE_DIR cblas.h PATH_SUFFIXES openblas REQUIRED)
target_include_directories(LAPACK::LAPACK INTERFACE ${Cblas_INCLUDE_DIR})

backcast_find(Cerf cerf.h cerf)
backcast_find(Cholmod cholmod.h cholmod)
backcast_find(Csv csv.h csv)
backcast_find(Lapacke lapacke.h lapacke)
backcast_find(Matio matio.h matio)
backcast_find(Muparser muParser.h muparser)
backcast_find(Utf8proc utf8proc.h utf8proc)
backcast_find(Png png.h png)

set(public_dependencies PkgConfig::SLEPC MPI::MPI_CXX Eigen3::Eigen fmt::fmt
                        nlohmann_json::nlohmann_json)
# Parallel HDF5 comes before matio, which may bring a serial one.
set(private_dependencies HDF5::HDF5 LAPACK::LAPACK date::date ZLIB::ZLIB Cerf Cholmod Csv Lapacke Matio
                         Muparser Utf8proc Png)
set(common_headers <Eigen/Core> <Eigen/SparseCore> <fmt/format.h> <petscksp.h> <filesystem>
                   <functional> <map> <memory> <optional> <span>)
