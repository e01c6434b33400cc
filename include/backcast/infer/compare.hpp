#pragma once

#include <map>

#include "backcast/infer/analysis.hpp"

namespace backcast {

/// How far a method is from the exact posterior at each rank from 1 on. NaN marks a rank at
/// which the method has no model that can be evaluated.
struct Score {
  Vector forstner;  ///< the sum of ln^2 over the generalized eigenvalues of the two covariances
  Vector risk;      ///< the mean's squared error in the posterior's norm, over prior and noise
  std::string obstacle;  ///< why the method does not apply at all, if it does not
};

struct Comparison {
  Route propagator = Route::automatic;
  Errors errors;
  Vector tau;
  Vector delta;
  std::map<Method, Score> scores;

  /// |dt H - Q| / |Q| in the Frobenius norm, for a stable system and evenly spaced times.
  std::optional<double> gramian_gap;
};

/// Every method at each rank up to settings.rank. Collective.
Comparison compare(const Problem& problem, const Settings& settings);

}  // namespace backcast
