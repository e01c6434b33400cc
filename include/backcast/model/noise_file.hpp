#pragma once

#include <mpi.h>

#include <filesystem>
#include <string>

#include "backcast/model/readings.hpp"

namespace backcast {

/// From the covariance of the sensors' noise, which must be positive definite. Its order is the
/// sensors', unless it is a table whose header names them. Collective.
Noise read_noise_covariance(MPI_Comm comm, const std::filesystem::path& source,
                            const std::vector<std::string>& sensor_names);

}  // namespace backcast
