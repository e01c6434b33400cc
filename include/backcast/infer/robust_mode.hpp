#pragma once

#include <numbers>

#include "backcast/linalg/dense.hpp"

// Linear regression with a Gaussian prior and Laplacian noise. Nothing here communicates.
namespace backcast {

/// Laplacian noise of unit variance has a density proportional to exp(-laplace_rate |e|).
constexpr double laplace_rate = std::numbers::sqrt2;

/// The lower triangular L with L L^T = I + rows^T diag(scales)^2 rows, by way of that square.
Matrix precision_factor(const MatrixView& rows, const Vector& scales);

/// data = forward w + e, with w ~ N(0, I) and independent Laplacian e of unit variance.
struct Regression {
  Matrix forward;  ///< a row per reading
  Vector data;

  /// The upper triangular R with R^T R = I + forward^T diag(weights) forward.
  [[nodiscard]] Matrix precision_root(const Vector& weights) const;

  /// The squared length of each row of forward * states.
  [[nodiscard]] Vector energies(const Matrix& states) const;
};

/// The minimiser of |w|^2 / 2 + laplace_rate |data - forward w|_1.
struct RobustMode {
  Vector state;
  Vector pulls;    ///< the dual solution: state = forward^T pulls, and |pulls| <= laplace_rate
  double gap = 0;  ///< of duality. It bounds the objective's excess, and |error|^2 / 2
  int iterations = 0;
};

/// By a primal-dual interior-point method. Throws a ComputeError unless the gap certifies an
/// error below the tolerance, or is down to the rounding of the objective.
RobustMode robust_mode(const Regression& regression, double tolerance);

}  // namespace backcast
