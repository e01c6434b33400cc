#pragma once

#include "backcast/linalg/dense.hpp"
#include "backcast/propagate/projection.hpp"

namespace backcast {

/// The square-root balancing of two Gramians Z^T Z and R R^T: the SVD of Z R.
struct Balancing {
  Matrix observability;  ///< Z
  Matrix reachability;   ///< R
  Svd hankel;

  /// How many Hankel values stand clear of rounding.
  [[nodiscard]] Index rank() const;

  /// The bases S and W, with S^T W = I, in which both Gramians are diagonal and equal.
  [[nodiscard]] Matrix test(Index rank) const;
  [[nodiscard]] Matrix trial(Index rank) const;

  /// S^T a W and c W.
  [[nodiscard]] Dynamics truncate(const Dynamics& dynamics, Index rank) const;
};

/// By SLEPc's SVD, to which the -svd_ options apply. Collective.
Balancing balance(MPI_Comm comm, Matrix observability, Matrix reachability);

/// The leading part of the balancing of Z^T Z with the prior, found by SLEPc's EPS on shell
/// matrices of the full size. Collective.
Balancing balance_matrix_free(const Problem& problem, const Projection& projection,
                              Matrix observability, Index rank);

}  // namespace backcast
