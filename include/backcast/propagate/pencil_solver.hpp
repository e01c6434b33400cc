#pragma once

#include "backcast/linalg/basis.hpp"
#include "backcast/linalg/solver.hpp"
#include "backcast/model/prior.hpp"

namespace backcast {

/// The leading eigenvectors of (H, Gamma^-1) for a symmetric operator H, by SLEPc on shell
/// matrices across the ranks. With Gamma = T N T^T, it solves N T^T H T N w = lambda N w, whose
/// solutions give the eigenvectors T N w. Collective.
class PencilSolver {
 public:
  explicit PencilSolver(const Prior& prior);

  /// Finds about this many more, each to a relative residual of `tolerance` or an absolute one
  /// of `negligible`. Deflating those it has keeps small eigenvalues clear of the rounding in
  /// large ones, and finds the copies of a repeated one. Returns the new eigenvectors.
  Block find_more(const Action& hessian, Index count, double tolerance, double negligible);

  /// All the eigenvectors so far, orthonormal in Gamma^-1.
  [[nodiscard]] const Columns& vectors() const { return vectors_; }

  /// Draws from the part of the prior that those leave out.
  [[nodiscard]] Block draw_remainder(Index count) const;

 private:
  [[nodiscard]] Block deflate(const BlockView& weighted) const;

  const Prior& prior_;
  std::unique_ptr<Solver> metric_solver_;
  Basis white_;
  Columns weighted_;  // N times the white basis
  Columns vectors_;
};

}  // namespace backcast
