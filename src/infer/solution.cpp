#include "backcast/infer/solution.hpp"

#include "backcast/petsc/ledger.hpp"

namespace backcast {
namespace {

constexpr Index witness_count = 600;
constexpr double witness_margin = 1.5;  // for the points that are not witnesses

}  // namespace

Solution solve_projected(MPI_Comm comm, Projection projection, const Timeline& timeline) {
  const Phase phase("posterior");
  Information information = timeline.condense(projection.response);
  if (timeline.values().size() > 0)
    information.data -= product(information.factor, projection.start);
  Svd signal = balance(comm, information.factor, projection.prior_root).hankel;
  Posterior posterior = bayes(information, signal, signal.values.size());
  return {std::move(projection), std::move(information), std::move(signal), std::move(posterior)};
}

Timeline simulated_timeline(const Projection& projection, const Observations& observations) {
  const Vector z = Random{}.normal_block({0, projection.prior_root.cols()}, {0, 1});
  return Timeline(observations, projection.predict(observations, z) +
                                    observations.draw_noise(Random{.purpose = Purpose::noise}));
}

Witnessed::Witnessed(const Matrix& lift, const Posterior& posterior)
    : mean(product(lift, posterior.mean)),
      reduction(product(product(lift, posterior.directions).cwiseAbs2(), posterior.shrinkage())),
      variance(posterior.spread(lift.transpose()).colwise().squaredNorm().transpose()) {
  // Where the projection holds almost nothing of the prior, the remainder's variance is there.
  const Eigen::ArrayXd prior = variance + reduction;
  variance = variance.max(0.01 * variance.mean() - prior).max(std::numeric_limits<double>::min());
  variance_ratio = (variance / prior.max(variance)).minCoeff();
}

Errors Witnessed::gap_to(const Witnessed& finer) const {
  const Eigen::ArrayXd change = ((finer.reduction - reduction).abs() - 1e-14 * reduction).max(0);
  return {witness_margin * ((finer.mean - mean).abs() / finer.variance.sqrt()).maxCoeff(),
          witness_margin * (change / finer.variance).maxCoeff() / 2};
}

Functionals witnesses(const System& system) {
  const Share rows = owned_rows(system.a);
  const Index unknowns = global_rows(system.a);
  const auto count = static_cast<int>(std::min(unknowns, witness_count));
  SparseRows all = system.sensors.local;
  all.conservativeResize(system.sensors.count() + count, rows.count);
  for (int i = 0; i < count; ++i) {
    const Share stratum = even_share(unknowns, i, count);
    const auto pick =
        static_cast<Index>(Random{}.uniforms(i, 0)[0] * static_cast<double>(stratum.count));
    const Index unknown = stratum.first + pick - rows.first;
    if (unknown >= 0 && unknown < rows.count) all.insert(system.sensors.count() + i, unknown) = 1;
  }
  return {all, {}};
}

// An eigenvalue of a moves by a rounding error of the largest, for as long as its mode lasts.
double rounding_error(const Solution& solution, double last_time) {
  double growth = 10;
  if (const auto& dynamics = solution.projection.dynamics;
      solution.projection.is_exact_in_time() && dynamics->a.size() > 0) {
    const double abscissa = dynamics->abscissa();
    const double lifetime = abscissa < 0 ? std::min(last_time, -1 / abscissa) : last_time;
    growth += 0.1 * dynamics->a.cwiseAbs().maxCoeff() * lifetime;
  }
  return std::numeric_limits<double>::epsilon() * growth *
         std::max(solution.signal.values.norm(), solution.information.data.norm());
}

}  // namespace backcast
