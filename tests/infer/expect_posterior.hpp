#pragma once

#include "backcast/infer/analysis.hpp"
#include "backcast/infer/state.hpp"
#include "support/oracle.hpp"

namespace backcast::test {

/// Checks an analysis against the dense posterior at every unknown, as -tol promises it.
inline Analysis expect_posterior(const Problem& problem, const Settings& settings,
                                 const Oracle& oracle) {
  Analysis analysis = analyse(problem, settings);
  const Marginals state = state_marginals(
      problem, analysis.solution, Update::of(analysis.reduction.posterior), settings.tolerance);
  const Vector mean_error = (whole(state.mean) - oracle.mean).cwiseQuotient(oracle.std).cwiseAbs();
  const Vector std_error = (whole(state.std).cwiseQuotient(oracle.std).array() - 1).abs();
  EXPECT_TRUE(mean_error.allFinite() && std_error.allFinite());
  EXPECT_LE(mean_error.maxCoeff(), settings.tolerance);
  EXPECT_LE(mean_error.maxCoeff(), 1.5 * analysis.errors().mean + 1e-7)
      << "the estimate is too low";
  if (!state.std_error) {
    EXPECT_LE(std_error.maxCoeff(), settings.tolerance);
  }
  EXPECT_TRUE((state.std.array() <= state.prior_std.array()).all());
  const double spectrum_tolerance =
      settings.tolerance * (analysis.propagator == Route::ts ? 1 : 1e-3);
  const Vector& tau = analysis.solution.signal.values;
  for (Index i = 0; i < count_above(oracle.tau, 0.1); ++i) {
    EXPECT_NEAR(i < tau.size() ? tau[i] : 0, oracle.tau[i],
                spectrum_tolerance * oracle.tau[i] + 1e-12 * oracle.tau[0])
        << "tau " << i;
  }
  return analysis;
}

}  // namespace backcast::test
