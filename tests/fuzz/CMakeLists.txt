# libFuzzer programs for the parsers, which are compiled again here with instrumentation.
set(source_dir ${PROJECT_SOURCE_DIR}/src)
set(patterns petsc/* storage/* model/log_* model/site_file model/times fem/gmsh* fem/element fem/mesh
             fem/distribute fem/sharing linalg/memory app/arguments)
list(TRANSFORM patterns REPLACE "(.+)" "${source_dir}/\\1.cpp")
file(GLOB parsers CONFIGURE_DEPENDS ${patterns})
list(FILTER parsers EXCLUDE REGEX hdf5_)
add_library(fuzzed STATIC ${parsers})
target_include_directories(fuzzed PUBLIC ${PROJECT_SOURCE_DIR}/include ${source_dir})
target_link_libraries(fuzzed PUBLIC ${public_dependencies} ${private_dependencies} yaml-cpp)
set(sanitizers -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
target_compile_options(fuzzed PUBLIC ${sanitizers} -O1 -g1 -UNDEBUG -D_GLIBCXX_ASSERTIONS
                                     -ffunction-sections)
# What the parsers' files need for other jobs is not here, and is dropped with them.
target_link_options(fuzzed PUBLIC ${sanitizers} -Wl,--gc-sections)

add_custom_target(fuzzers)
foreach(parser log sites times matrix gmsh case_file)
  add_executable(fuzz_${parser} ${parser}.cpp harness.cpp)
  target_link_libraries(fuzz_${parser} PRIVATE fuzzed)
  add_dependencies(fuzzers fuzz_${parser})
endforeach()
