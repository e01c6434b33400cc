#pragma once

#include <memory>
#include <vector>

#include "backcast/linalg/block.hpp"
#include "backcast/linalg/shell.hpp"

namespace backcast {

/// A tall matrix that grows by blocks of columns. Copies share the blocks.
class Columns {
 public:
  Columns() = default;
  Columns(MPI_Comm comm, Index local_rows) : comm_(comm), local_rows_(local_rows) {}
  Columns(MPI_Comm comm, Block block);

  void append(Block block);

  [[nodiscard]] MPI_Comm comm() const { return comm_; }
  [[nodiscard]] Index local_rows() const { return local_rows_; }
  [[nodiscard]] Index count() const { return count_; }
  [[nodiscard]] const Block& last_block() const { return *blocks_.back(); }

  /// Shows each block with the number of its first column.
  void for_each_block(const std::function<void(Index first, const Block& block)>& visit) const;

  /// A copy of some of the columns.
  [[nodiscard]] Block middle(Index first, Index count) const;

  /// The last few blocks alone.
  [[nodiscard]] Columns tail(std::size_t blocks) const;

  /// V^T block. Collective.
  [[nodiscard]] Matrix inner(const BlockView& block) const;

  /// The functionals of each column. Collective.
  [[nodiscard]] Matrix at(const Functionals& functionals) const;

  /// The given local rows of V * small.
  [[nodiscard]] Block combine(const Matrix& small, Share rows) const;
  [[nodiscard]] Block combine(const Matrix& small) const {
    return combine(small, {0, local_rows_});
  }

 private:
  MPI_Comm comm_ = MPI_COMM_NULL;
  Index local_rows_ = 0;
  Index count_ = 0;
  std::vector<std::shared_ptr<const Block>> blocks_;
};

/// Columns that are orthonormal in the inner product of a positive definite N.
class Basis {
 public:
  Basis(MPI_Comm comm, Index local_rows, Action metric);

  /// Appends, as one block, what the candidates add to the span, and returns N times that block.
  /// It has no columns if they add nothing. `lanczos` says that all but the last two blocks are
  /// probably orthogonal to the candidates already, which is then verified cheaply. Collective.
  Block extend(Block candidates, bool lanczos = false);

  [[nodiscard]] const Columns& columns() const { return columns_; }

 private:
  Columns columns_;
  Action metric_;
  Block sketch_;  // a random combination of the columns: what is orthogonal to it is so to all
};

}  // namespace backcast
