#pragma once

#include <vector>

#include "backcast/infer/solution.hpp"

namespace backcast {

/// What has to settle.
struct Goal {
  Demand demand;
  double spectrum_tolerance = 1e-6;
  std::vector<Method> methods;  ///< whose Hankel values count too
  bool insist = true;           ///< otherwise the first projection is taken, whatever its errors
};

/// Takes projections until the gap between successive ones shows that the goal is met, and
/// throws a ComputeError if it cannot be. A timeline without values gets simulated ones, which
/// stand for any log. Collective.
Solution converge(const Problem& problem, Propagator& propagator, const Goal& goal,
                  Timeline& timeline);

}  // namespace backcast
