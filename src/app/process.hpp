#pragma once

#include <cstdint>

#include "arguments.hpp"

// What the program, unlike the library, may decide for the whole process.
namespace backcast {

/// Sets defaults for threads and MPI's start-up. Call it before MPI_Init.
void tune_process();

/// PETSc and SLEPc, initialised with the settings that are meant for them. MPI is the caller's.
void start_petsc(const Arguments& arguments);
void stop_petsc();

/// The most memory that this process has held.
std::int64_t peak_memory_bytes();

}  // namespace backcast
