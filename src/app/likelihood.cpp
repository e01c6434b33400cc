#include "likelihood.hpp"

#include "backcast/petsc/ledger.hpp"

namespace backcast {

Likelihood::Likelihood(Options& options, Index samples) {
  if (options.choice("-noise_type") == "gaussian") {
    fit = options.flag("-fit");
    return;
  }
  if (options.has("-fit") && options.flag("-fit")) {
    throw InputError(
        "-fit maximises the evidence under Gaussian noise; under -noise_type laplace, the checks "
        "give the ratio of the residuals to the stated noise");
  }
  laplace_ = {std::max(samples, options.integer("-effective_samples", 10, 100'000)),
              options.integer("-max_sweeps", 1, 1'000'000'000),
              static_cast<std::uint64_t>(options.integer("-seed", 0))};
}

const Observations& Likelihood::to_analyse(const Observations& observations) {
  return laplace_ ? stand_in_.emplace(gaussian_stand_in(observations)) : observations;
}

Estimate Likelihood::estimate(MPI_Comm comm, const Analysis& analysis,
                              const Observations& observations, const Vector& at_rest,
                              double tolerance) const {
  const Phase phase("checks");
  const Solution& solution = analysis.solution;
  const Timeline timeline(observations, observations.values() - observations.per_reading(at_rest));
  if (laplace_) {
    const RobustPosterior robust =
        robust_posterior(comm, solution, analysis.reduction, timeline, tolerance, *laplace_);
    return {robust.update, robust.residuals, check_robust(robust, observations), robust};
  }
  const Update update = Update::of(analysis.reduction.posterior, 0.01 * tolerance);
  return {update, timeline.values() - solution.projection.predict(observations, update.mean),
          check_gaussian(solution, timeline)};
}

}  // namespace backcast
