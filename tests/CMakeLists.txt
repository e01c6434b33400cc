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
    OMP_NUM_THREADS=1 OMP_THREAD_LIMIT=1 BACKCAST_REFERENCE_DIR=${BACKCAST_REFERENCE_DIR}
    PETSC_OPTIONS=-malloc_dump)
# What -malloc_dump prints for memory that PETSc has not been given back.
set(petsc_leak "\\[ *[0-9]+\\] *[0-9]+ bytes")

function(backcast_test_executable folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_executable(${folder}_test ${sources})
  target_link_libraries(${folder}_test PRIVATE test_support)
  target_precompile_headers(${folder}_test REUSE_FROM test_support)
endfunction()

# Each layer's tests run whole on 1, 2 and 3 ranks.
foreach(layer petsc storage linalg fem spectral model propagate infer report api)
  backcast_test_executable(${layer})
  foreach(ranks 1 2 3)
    add_test(NAME ${layer}.${ranks} COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks}
                                            $<TARGET_FILE:${layer}_test>)
    set_tests_properties(${layer}.${ranks} PROPERTIES ENVIRONMENT "${test_environment}"
                         FAIL_REGULAR_EXPRESSION "${petsc_leak}" PROCESSORS ${ranks} TIMEOUT 900)
  endforeach()
endforeach()

target_link_libraries(storage_test PRIVATE Matio)

# The program's own way of ending, around ranks that fail in ways that no input can cause.
add_executable(faulty_program app/faults/main.cpp ${PROJECT_SOURCE_DIR}/src/app/failure.cpp)
target_include_directories(faulty_program PRIVATE ${PROJECT_SOURCE_DIR}/src/app)
target_link_libraries(faulty_program PRIVATE backcast)

# These tests start the program themselves, so they run outside MPI.
file(GLOB app_sources CONFIGURE_DEPENDS app/*.cpp)
add_executable(app_test ${app_sources})
target_link_libraries(app_test PRIVATE backcast GTest::gmock_main Png)
target_compile_definitions(app_test PRIVATE BACKCAST_PROGRAM="$<TARGET_FILE:backcast_program>"
                           BACKCAST_FAULTY_PROGRAM="$<TARGET_FILE:faulty_program>"
                           BACKCAST_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
                           BACKCAST_MPIEXEC="${MPIEXEC_EXECUTABLE}")
target_precompile_headers(app_test PRIVATE <filesystem> <fmt/format.h> <gmock/gmock.h>
                          <nlohmann/json.hpp>)
add_dependencies(app_test backcast_program faulty_program)
foreach(shard RANGE 3)
  add_test(NAME app.${shard} COMMAND app_test)
  set_tests_properties(app.${shard} PROPERTIES TIMEOUT 1800 ENVIRONMENT
                       "${test_environment};GTEST_TOTAL_SHARDS=4;GTEST_SHARD_INDEX=${shard}")
endforeach()

# These use the program from outside, with independent readers and dense algebra.
function(has_readers result python)
  execute_process(COMMAND ${python} -c "import h5py, meshio, scipy" RESULT_VARIABLE failed ERROR_QUIET)
  if(failed)
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()
find_program(BACKCAST_PYTHON python3 VALIDATOR has_readers)
foreach(topic logs manual readers)
  add_test(NAME outside.${topic} COMMAND ${BACKCAST_PYTHON} -B -m unittest -v test_${topic}
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/outside)
  set_tests_properties(outside.${topic} PROPERTIES TIMEOUT 900 DISABLED $<NOT:$<BOOL:${BACKCAST_PYTHON}>> ENVIRONMENT
                       "${test_environment};BACKCAST_PROGRAM=$<TARGET_FILE:backcast_program>;BACKCAST_MPIEXEC=${MPIEXEC_EXECUTABLE}")
endforeach()

add_test(NAME install COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/install/check.sh ${PROJECT_BINARY_DIR}
                              ${MPI_CXX_COMPILER} ${MPIEXEC_EXECUTABLE})
set_tests_properties(install PROPERTIES ENVIRONMENT "${test_environment}" TIMEOUT 900)
