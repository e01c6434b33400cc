find_package(GTest REQUIRED)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
add_library(test_support OBJECT ${support_sources})
target_include_directories(test_support PUBLIC .)
target_link_libraries(test_support PUBLIC backcast GTest::gmock)
target_compile_definitions(test_support PUBLIC BACKCAST_PROGRAM="$<TARGET_FILE:backcast_program>"
                           BACKCAST_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
                           BACKCAST_MPIEXEC="${MPIEXEC_EXECUTABLE}")
target_precompile_headers(test_support PRIVATE ${common_headers} <gmock/gmock.h>)

# Open MPI must accept root, and more ranks than cores.
set(test_environment
    OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1
    PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe OMPI_MCA_hwloc_base_binding_policy=none
    OMPI_MCA_mpi_yield_when_idle=1 OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader OPENBLAS_NUM_THREADS=1
    OMP_THREAD_LIMIT=1 BACKCAST_REFERENCE_DIR=${BACKCAST_REFERENCE_DIR})

function(backcast_test_executable folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_executable(${folder}_test ${sources})
  target_link_libraries(${folder}_test PRIVATE test_support)
  target_precompile_headers(${folder}_test REUSE_FROM test_support)
endfunction()

# Each layer's tests run whole on 1, 2 and 3 ranks.
foreach(layer petsc storage linalg fem spectral model propagate reduce infer report)
  if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${layer})
    backcast_test_executable(${layer})
    foreach(ranks 1 2 3)
      add_test(NAME ${layer}.${ranks} COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks}
                                              $<TARGET_FILE:${layer}_test>)
      set_tests_properties(${layer}.${ranks} PROPERTIES ENVIRONMENT "${test_environment}"
                           PROCESSORS ${ranks} TIMEOUT 900)
    endforeach()
  endif()
endforeach()

# These tests start the program themselves, so they run outside MPI.
file(GLOB app_sources CONFIGURE_DEPENDS app/*.cpp)
add_executable(app_test ${app_sources})
target_link_libraries(app_test PRIVATE backcast GTest::gmock_main)
target_compile_definitions(app_test PRIVATE BACKCAST_PROGRAM="$<TARGET_FILE:backcast_program>"
                           BACKCAST_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
                           BACKCAST_MPIEXEC="${MPIEXEC_EXECUTABLE}")
target_precompile_headers(app_test PRIVATE <filesystem> <fmt/format.h> <gmock/gmock.h>
                          <nlohmann/json.hpp>)
add_dependencies(app_test backcast_program)
add_test(NAME app COMMAND app_test)
set_tests_properties(app PROPERTIES ENVIRONMENT "${test_environment}" TIMEOUT 1800)
