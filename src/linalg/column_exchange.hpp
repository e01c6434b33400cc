#pragma once

#include <vector>

#include "backcast/petsc/comm.hpp"
#include "supernodes.hpp"

namespace backcast {

/// Turns rows spread over all ranks into whole columns on the ranks that hold a solver, and back.
class ColumnExchange {
 public:
  /// Rank r has the rows rows[r] out of `size`; several ranks may have the same row. Every
  /// stride-th rank is a holder, as far as there are columns in a block to keep them busy.
  ColumnExchange(MPI_Comm comm, std::vector<std::vector<Node>> rows, Index size, int stride);

  [[nodiscard]] const std::vector<Node>& rows(int rank) const { return rows_[rank]; }
  [[nodiscard]] int holders() const { return holders_; }
  [[nodiscard]] bool holds() const { return columns_of(rank_of(comm_), holders_).count > 0; }

  /// The columns, out of `total`, that fall to a rank.
  [[nodiscard]] Share columns_of(int rank, Index total) const;

  /// This rank's columns, summed over the ranks that have each row. Collective.
  [[nodiscard]] Block collect(const BlockView& local) const;

  /// This rank's rows of all the `total` columns. Collective.
  [[nodiscard]] Block distribute(const BlockView& whole, Index total) const;

 private:
  struct Parcels;
  [[nodiscard]] Parcels by_columns(Index total) const;
  [[nodiscard]] Parcels by_rows(Index total) const;

  MPI_Comm comm_;
  std::vector<std::vector<Node>> rows_;
  Index size_;
  int stride_;
  int holders_;
};

}  // namespace backcast
