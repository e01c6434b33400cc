#pragma once

#include <cstdint>
#include <span>

#include "backcast/linalg/matrix.hpp"
#include "backcast/linalg/sparse.hpp"
#include "backcast/petsc/comm.hpp"

// Tall blocks, distributed by rows. Whatever takes a communicator is collective.
namespace backcast {

/// Replaces each rank's matrix by the sum of all.
void sum_in_place(MPI_Comm comm, Matrix& matrix);

/// Gives every rank the root's matrix, so that rounding cannot set them apart.
void broadcast(MPI_Comm comm, Matrix& matrix);

/// a^T b.
Matrix inner(MPI_Comm comm, const BlockView& a, const BlockView& b);

/// block * small.
Block combine(const BlockView& block, const Matrix& small);

/// target += a^T b, over this rank's rows.
void add_inner(Eigen::Ref<Matrix> target, const BlockView& a, const BlockView& b);

/// target += block * small.
void add_product(Eigen::Ref<Block> target, const BlockView& block, const BlockView& small);

/// The whole block, on every rank.
Matrix gather(MPI_Comm comm, const BlockView& block);

/// Linear functionals of a distributed vector, such as sensors or probes.
struct Functionals {
  SparseRows local;  ///< a row per functional, a column per unknown that this rank owns
  Vector offset;     ///< what the values fixed on the boundary add to each

  [[nodiscard]] Index count() const { return local.rows(); }

  /// The linear part, applied to each column.
  [[nodiscard]] Matrix apply(MPI_Comm comm, const BlockView& block) const;

  /// The weights of some of the functionals, as columns.
  [[nodiscard]] Block columns(Index first, Index count) const;
};

}  // namespace backcast
