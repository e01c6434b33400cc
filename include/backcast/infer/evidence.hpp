#pragma once

#include "backcast/infer/analysis.hpp"

namespace backcast {

/// Half the sum of ln(1 + tau^2), in nats: what readings with these ratios of signal to noise are
/// expected to tell.
inline double information_gain(const Vector& tau) { return tau.array().square().log1p().sum() / 2; }

/// Factors on the stated standard deviations of the noise and of the prior.
struct Scales {
  double noise = 1;
  double prior = 1;

  /// The factor on every ratio of signal to noise.
  [[nodiscard]] double sharpening() const { return prior / noise; }
};

/// The density of a log under the prior and Gaussian noise. Nothing here communicates.
class Evidence {
 public:
  Evidence(const Solution& solution, const Observations& observations);

  [[nodiscard]] double log(Scales scales = {}) const;

  /// The scales at which it is greatest. The prior's is 0 if the log is best read as pure noise.
  /// Throws an InputError if it is best read as free of noise, as a very short log can be.
  [[nodiscard]] Scales best() const;

 private:
  [[nodiscard]] double misfit(double sharpening) const;

  Vector tau_;
  Vector along_;    // the whitened data along each direction
  double outside_;  // and their squared length outside all
  double readings_;
  double log_noise_ = 0;  // half the log determinant of the noise's covariance
};

struct FittedScales {
  Scales scales;
  double log_evidence = 0;
};

/// The best scales within a projection that was made for this tolerance. An InputError if they
/// sharpen the readings beyond what it resolves.
FittedScales fit_scales(const Evidence& evidence, double tolerance);

/// The best scales, on a finer projection than the solution's if they need one. Collective.
FittedScales fit_scales(const Problem& problem, const Settings& settings, const Solution& solution);

}  // namespace backcast
