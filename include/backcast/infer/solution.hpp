#pragma once

#include "backcast/infer/posterior.hpp"

namespace backcast {

/// Estimated errors, in the measures that -tol bounds.
struct Errors {
  double mean = 0;  ///< in posterior standard deviations
  double std = 0;   ///< relative

  [[nodiscard]] double worst() const { return std::max(mean, std); }
};

/// A projection with the exact posterior in it.
struct Solution {
  Projection projection;
  Information information;  ///< its data are net of what the prior mean predicts
  Svd signal;               ///< of information.factor * prior_root
  Posterior posterior;
  Errors errors;
  double spectrum_error = 0;  ///< relative

  /// The least ratio of posterior to prior variance that is expected at a point.
  double variance_ratio = 1;

  /// The neighbour in the sequence of projections from whose answer the errors were estimated.
  std::optional<Projection> neighbour;
};

/// Leaves the errors at zero. Collective.
Solution solve_projected(MPI_Comm comm, Projection projection, const Timeline& timeline);

/// A typical log, for judging a projection when there are no data.
Timeline simulated_timeline(const Projection& projection, const Observations& observations);

/// A posterior at a few points, by which those of two projections are compared.
struct Witnessed {
  /// lift has the projection's lift at the points.
  Witnessed(const Matrix& lift, const Posterior& posterior);

  /// The errors that this one would have if the finer one were exact.
  [[nodiscard]] Errors gap_to(const Witnessed& finer) const;

  Eigen::ArrayXd mean;
  Eigen::ArrayXd reduction;  ///< of the variance
  Eigen::ArrayXd variance;   ///< at least
  double variance_ratio;
};

/// The sensors, where variances cancel most, and unknowns from all over.
Functionals witnesses(const System& system);

/// The error that rounding leaves in the mean.
double rounding_error(const Solution& solution, double last_time);

}  // namespace backcast
