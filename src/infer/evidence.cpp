#include "backcast/infer/evidence.hpp"

#include <boost/math/tools/minima.hpp>
#include <numbers>

#include "backcast/petsc/ledger.hpp"

namespace backcast {
namespace {

// The search is over the logarithm of the largest ratio of signal to noise.
constexpr double faintest = -7;
constexpr double sharpest = 30;
constexpr double grid_step = 0.25;

constexpr int most_projections = 6;

// A projection's error grows with the sharpening, and a fit can bear 0.03 standard deviations.
double sharpest_resolved(double tolerance) { return std::max(2.0, 0.03 / tolerance); }

}  // namespace

Evidence::Evidence(const Solution& solution, const Observations& observations)
    : tau_(solution.signal.values),
      along_(product_tn(solution.signal.left, solution.information.data)),
      outside_((solution.information.data - product(solution.signal.left, along_)).squaredNorm()),
      readings_(static_cast<double>(observations.readings().count())) {
  if (observations.noise().correlation.size() == 0) {
    log_noise_ = observations.per_reading(observations.noise().std.array().log()).sum();
    return;
  }
  for (Index time = 0; time < std::ssize(observations.readings().times); ++time) {
    observations.for_each_group(time, [&](const Observations::Pattern& group, auto) {
      log_noise_ -=
          (group.inverse_std.array() * group.decorrelation.diagonal().array()).log().sum();
    });
  }
}

double Evidence::misfit(double sharpening) const {
  return outside_ + (along_.array().square() / (1 + (sharpening * tau_).array().square())).sum();
}

double Evidence::log(Scales scales) const {
  return -misfit(scales.sharpening()) / (2 * scales.noise * scales.noise) -
         information_gain(scales.sharpening() * tau_) - log_noise_ -
         readings_ * std::log(scales.noise * std::sqrt(2 * std::numbers::pi));
}

// Given the sharpening, the best noise has a closed form. What remains can have several peaks,
// so a grid comes before Brent's method.
Scales Evidence::best() const {
  const double largest = tau_.size() > 0 ? tau_[0] : 0;
  const auto scales_at = [&](double level) -> Scales {
    const double sharpening = largest > 0 && level > faintest ? std::exp(level) / largest : 0;
    const double noise = std::sqrt(misfit(sharpening) / readings_);
    return {noise, noise * sharpening};
  };
  const auto loss = [&](double level) { return -log(scales_at(level)); };
  double peak = faintest;
  for (int i = 1; faintest + i * grid_step <= sharpest; ++i) {
    if (loss(faintest + i * grid_step) < loss(peak)) peak = faintest + i * grid_step;
  }
  if (largest > 0 && !(loss(peak) < loss(sharpest) - 1e-3)) {
    throw InputError(
        "-fit cannot find a noise level, since the readings are explained as well with no noise at "
        "all; it needs more readings than the model can match exactly");
  }
  if (peak == faintest) return scales_at(peak);
  return scales_at(
      boost::math::tools::brent_find_minima(loss, peak - grid_step, peak + grid_step, 24).first);
}

FittedScales fit_scales(const Evidence& evidence, double tolerance) {
  const Scales scales = evidence.best();
  if (scales.sharpening() > sharpest_resolved(tolerance)) {
    throw InputError(
        "-fit finds the readings at least {:.0f} times as sharp as stated, which the model does "
        "not "
        "resolve; run reduce again with a smaller -noise_std or a wider prior",
        sharpest_resolved(tolerance));
  }
  return {scales, evidence.log(scales)};
}

FittedScales fit_scales(const Problem& problem, const Settings& settings,
                        const Solution& solution) {
  const Phase phase("fit");
  const MPI_Comm comm = problem.comm();
  Evidence evidence(solution, problem.observations);
  double sharpening = 1;  // that the projection was made for
  for (int attempt = 0; attempt < most_projections; ++attempt) {
    Scales scales;
    on_root(comm, [&] { scales = evidence.best(); });
    broadcast(comm, std::span(&scales, 1));
    if (scales.sharpening() <= sharpening * sharpest_resolved(settings.tolerance))
      return {scales, evidence.log(scales)};
    sharpening = scales.sharpening();
    const Observations sharper = plan_like(problem.observations, 1 / sharpening);
    Timeline simulated(sharper);
    Solution finer = project(observed_by(problem, sharper),
                             {.tolerance = settings.tolerance, .propagator = settings.propagator},
                             {Method::olr}, simulated)
                         .second;
    evidence = Evidence(solve_projected(comm, std::move(finer.projection), timeline_of(problem)),
                        problem.observations);
  }
  throw ComputeError("-fit did not settle: the noise level keeps falling as the model is refined");
}

}  // namespace backcast
