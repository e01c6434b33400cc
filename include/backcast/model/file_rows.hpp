#pragma once

#include <vector>

#include "backcast/linalg/shell.hpp"
#include "backcast/linalg/sparse.hpp"

namespace backcast {

/// Which rows of a file are this rank's unknowns. Rank 0 reads the file and hands them out.
/// Everything here is collective.
class FileRows {
 public:
  /// to_unknowns picks this rank's unknowns from the even shares of the file's rows, as
  /// Space::from_nodes does. Without it, those shares are the unknowns.
  FileRows(MPI_Comm comm, Index total, const Action& to_unknowns = {});

  [[nodiscard]] MPI_Comm comm() const { return comm_; }
  [[nodiscard]] Index total() const { return total_; }

  /// This rank's rows of rank 0's matrix.
  [[nodiscard]] Block scatter(const Matrix& whole) const;
  [[nodiscard]] SparseRows scatter(const SparseRows& whole) const;

 private:
  MPI_Comm comm_;
  Index total_;
  Index mine_;
  std::vector<std::vector<Index>> wanted_;  // by each rank, on rank 0
};

}  // namespace backcast
