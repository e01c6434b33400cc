#pragma once

#include "backcast/model/prior.hpp"
#include "backcast/model/system.hpp"

namespace backcast {

/// How far S = A Gamma E^T + E Gamma A^T is from negative semidefinite. Both figures are
/// relative to the norm of A Gamma E^T, which sets the size of the rounding in S.
struct Compatibility {
  static constexpr double tolerance = 1e-8;

  double violation = 0;  ///< the largest eigenvalue of S, or zero; by iteration, a lower bound
  double residual = 0;   ///< of that iteration: a violation below it may have gone unseen

  [[nodiscard]] bool compatible() const { return violation <= tolerance; }
};

/// Exact for a factor of few columns, and otherwise by Lanczos iteration (-compatibility_eps_*).
/// Collective.
Compatibility check_compatibility(const System& system, const Prior& prior);

}  // namespace backcast
