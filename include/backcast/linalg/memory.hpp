#pragma once

#include <mpi.h>

#include <cstdlib>
#include <memory>

#include "backcast/linalg/matrix.hpp"

namespace backcast {

/// The bytes that a new factor may take: half of what is free, which leaves the rest to bases.
struct FactorBudget {
  double node = 0;     ///< for the ranks of one node together, on the tightest node
  double process = 0;  ///< for one rank
  int node_ranks = 1;  ///< on the fullest node

  /// If every rank needs `each` bytes, and every stride-th rank `extra` more, the least stride
  /// that fits; 0 if there is none.
  [[nodiscard]] int stride(double each, double extra) const;
};

/// Goes by the system, its control group and resource limits, and -memory. Collective.
FactorBudget factor_budget(MPI_Comm comm);

/// Asks for huge pages for an array not yet touched, which saves most of the page faults.
void prefer_huge_pages(double* data, Index size);

/// Zeros, aligned for vector instructions.
class Buffer {
 public:
  Buffer() = default;
  explicit Buffer(Index size);

  [[nodiscard]] double* data() const { return data_.get(); }
  [[nodiscard]] Index size() const { return size_; }

 private:
  struct Release {
    void operator()(double* data) const { std::free(data); }
  };
  std::unique_ptr<double, Release> data_;
  Index size_ = 0;
};

}  // namespace backcast
