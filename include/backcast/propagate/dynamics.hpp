#pragma once

#include <functional>
#include <limits>

#include "backcast/linalg/matrix.hpp"

// Small systems, solved exactly in time. Nothing here communicates.
namespace backcast {

/// x' = a x, observed as c x.
struct Dynamics {
  Matrix a;
  Matrix c;

  [[nodiscard]] bool is_diagonal() const { return a.isDiagonal(0); }
  [[nodiscard]] Eigen::VectorXcd poles() const;

  /// The largest real part of a pole: negative for a stable system.
  [[nodiscard]] double abscissa() const;

  /// Whether every pole is to the left of the axis by more than rounding.
  [[nodiscard]] bool is_stable() const;

  /// Whether it grows beyond any use by this time.
  [[nodiscard]] bool explodes_by(double time) const { return abscissa() * time > 200; }
};

/// What the sensors read at time t: a row per sensor, a column per coordinate of the initial state.
struct Response {
  std::function<Matrix(double)> at;
  Index columns = 0;
  double roughness = 0;  ///< the relative size of its rounding or interpolation errors

  /// The response to these initial states.
  [[nodiscard]] Response to(Matrix states) const;
};

/// c exp(a t). It is fastest for increasing times.
Response response_of(const Dynamics& dynamics);

/// Z with Z^T Z = the integral of exp(a^T t) c^T c exp(a t) from 0 to the horizon, computed
/// without squaring. An infinite horizon needs a stable system.
Matrix gramian_factor(const Dynamics& dynamics,
                      double horizon = std::numeric_limits<double>::infinity());

}  // namespace backcast
