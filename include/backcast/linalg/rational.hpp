#pragma once

#include <vector>

#include "backcast/linalg/solver.hpp"

namespace backcast {

/// A sum of partial fractions that is close to x^-exponent on [1, range].
struct RationalPower {
  std::vector<PartialFraction> terms;
  /// Relative to max(x^-exponent, x^-2, 1e-3 / x), which still sums to little over the spectrum
  /// of a Laplacian. It includes the rounding of the terms.
  double error;
};

/// The fit with the fewest terms that meets the tolerance, or else the best one. `rounding` is
/// the error with which a term of unit weight can be evaluated.
RationalPower fit_inverse_power(double exponent, double range, double tolerance, double rounding);

}  // namespace backcast
