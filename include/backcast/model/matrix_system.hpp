#pragma once

#include <filesystem>

#include "backcast/model/system.hpp"

namespace backcast {

/// Where the matrices of E x' = A x + B u, y = C x are. Each is a source for read_matrix().
struct SystemFiles {
  std::filesystem::path all;  ///< a MATLAB file that has those not given below
  std::filesystem::path a;
  std::filesystem::path c;
  std::filesystem::path e;
  std::filesystem::path b;
};

/// Reads and checks a system, and spreads its rows evenly. The outputs are named y1, y2 and so
/// on. Collective.
System read_system(MPI_Comm comm, const SystemFiles& files);

}  // namespace backcast
