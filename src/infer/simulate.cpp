#include "backcast/infer/simulate.hpp"

#include <numbers>

#include "backcast/petsc/ledger.hpp"

namespace backcast {

std::pair<Route, Vector> exact_readings(const Problem& certain, Route route, double tolerance) {
  const System& system = certain.system;
  const Observations& observations = certain.observations;
  const auto [used, propagator] = make_propagator(certain, route, {.tolerance = tolerance});
  const Phase phase("projection");
  const Eigen::ArrayXd noise = observations.per_reading(observations.noise().std);
  Vector before = Vector::Constant(noise.size(), INFINITY);
  while (const std::optional<Projection> projection = propagator->next()) {
    const Vector now =
        projection->predict(observations, Vector::Zero(projection->prior_root.cols()));
    // Whatever the noise, the readings are good to the tolerance and need not beat rounding.
    const double largest = now.lpNorm<Eigen::Infinity>();
    const Eigen::ArrayXd allowed =
        (0.3 * tolerance * noise.min(0.01 * largest)).max(1e-11 * largest);
    const bool settled = projection->converged || ((now - before).array().abs() <= allowed).all();
    if (!any_rank(system.comm(), !settled || !now.allFinite()))
      return {used, now + observations.per_reading(system.at_rest())};
    if (projection->converged) throw ComputeError("the state overflows within the record");
    before = now;
  }
  throw ComputeError("the readings did not settle to -tol {:g}: {}", tolerance,
                     propagator->remedy());
}

Vector draw_laplace_noise(const Observations& observations, const Random& random) {
  Vector noise = observations.per_reading(observations.noise().std) / std::numbers::sqrt2;
  for (Index i = 0; i < noise.size(); ++i) {
    const auto uniform = random.uniforms(i, 0);
    noise[i] *= std::log(uniform[0] / uniform[1]);  // a difference of two exponentials
  }
  return noise;
}

}  // namespace backcast
