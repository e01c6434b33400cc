#pragma once

#include "backcast/infer/checks.hpp"
#include "options.hpp"

namespace backcast {

/// What infer finds for one log, in the coordinates z.
struct Estimate {
  Update update;
  Vector residuals;
  Checks checks;
  std::optional<RobustPosterior> robust;
};

/// How the readings of a log are weighed: -noise_type, and the options that go with each type.
class Likelihood {
 public:
  Likelihood(Options& options, Index samples);

  bool fit = false;  ///< the scales of the noise and the prior are wanted

  /// What the analysis of these readings is to be made from. It lasts until the next call.
  const Observations& to_analyse(const Observations& observations);

  /// at_rest is what each sensor reads at rest. Collective.
  [[nodiscard]] Estimate estimate(MPI_Comm comm, const Analysis& analysis,
                                  const Observations& observations, const Vector& at_rest,
                                  double tolerance) const;

 private:
  std::optional<GibbsSettings> laplace_;
  std::optional<Observations> stand_in_;
};

}  // namespace backcast
