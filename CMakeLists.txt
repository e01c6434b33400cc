cmake_minimum_required(VERSION 3.25)
project(backcast VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "Bayesian inference of the initial state of a linear system")

option(BACKCAST_TESTS "Build the tests" ON)
option(BACKCAST_FUZZ "Build the fuzzers, with Clang" OFF)
option(BACKCAST_WERROR "Treat compiler warnings as errors" OFF)
set(BACKCAST_REFERENCE_DIR "" CACHE PATH "Reference tables and benchmark systems for the tests")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_LINK_DEPENDS_NO_SHARED ON)
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wno-missing-field-initializers
                    $<$<BOOL:${BACKCAST_WERROR}>:-Werror>)

# With CMAKE_UNITY_BUILD each folder is one translation unit. That halves the time of a whole
# build, most of which goes into the same templates of Eigen.
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
if(CMAKE_UNITY_BUILD)  # g++ takes the included sources for headers
  add_compile_options($<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-subobject-linkage>)
endif()

include(cmake/Dependencies.cmake)

file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS src/*.cpp)
list(FILTER library_sources EXCLUDE REGEX "/src/app/[^/]*$")
add_library(backcast SHARED ${library_sources})
set_target_properties(backcast PROPERTIES UNITY_BUILD_MODE GROUP)
foreach(source ${library_sources})
  string(REGEX MATCH "([^/]+)/[^/]+$" tail ${source})
  set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${CMAKE_MATCH_1})
endforeach()
add_library(backcast::backcast ALIAS backcast)
target_compile_features(backcast PUBLIC cxx_std_20)
# Otherwise a caller with other vector instructions frees Eigen's matrices in another way.
target_compile_definitions(backcast PUBLIC EIGEN_MAX_ALIGN_BYTES=64)
target_compile_definitions(backcast PRIVATE BACKCAST_VERSION="${PROJECT_VERSION}")
target_include_directories(backcast PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_libraries(backcast PUBLIC ${public_dependencies} PRIVATE ${private_dependencies})
target_precompile_headers(backcast PRIVATE ${common_headers})

file(GLOB program_sources CONFIGURE_DEPENDS src/app/*.cpp)
add_executable(backcast_program ${program_sources})
set_target_properties(backcast_program PROPERTIES OUTPUT_NAME backcast)
target_compile_definitions(backcast_program PRIVATE BACKCAST_VERSION="${PROJECT_VERSION}")
target_link_libraries(backcast_program PRIVATE backcast yaml-cpp ${CMAKE_DL_LIBS})
target_precompile_headers(backcast_program PRIVATE ${common_headers})

include(cmake/Install.cmake)

if(BACKCAST_TESTS)
  add_executable(library_benchmark runs/benchmark/library.cpp)
  target_link_libraries(library_benchmark PRIVATE backcast)
  enable_testing()
  add_subdirectory(tests)
endif()
if(BACKCAST_FUZZ)
  add_subdirectory(tests/fuzz)
endif()
