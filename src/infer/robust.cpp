#include "backcast/infer/robust.hpp"

#include "backcast/linalg/memory.hpp"
#include "backcast/petsc/ledger.hpp"

namespace backcast {
namespace {

constexpr Index entries_at_once = 1 << 24;

// To these states z, with the method's dynamics.
Response response_to(const Projection& projection, const Reduction& reduction, const Matrix& z) {
  const Matrix states = product(projection.prior_root, z);
  if (!reduces_dynamics(reduction.method)) return projection.response.to(states);
  const Balancing& balancing = reduction.balancing;
  return response_of(balancing.truncate(*projection.dynamics, reduction.rank))
      .to(product_tn(balancing.test(reduction.rank), states));
}

// A row per reading, over the noise's standard deviation. Every rank holds it whole.
Matrix forward_rows(MPI_Comm comm, const Projection& projection, const Reduction& reduction,
                    const Timeline& timeline, const Matrix& z) {
  const Index readings = timeline.observations().readings().count();
  // The chains copy the rows that they need, which can be all.
  const double bytes = sizeof(double) * static_cast<double>(readings * (z.cols() + 30));
  if (factor_budget(comm).stride(bytes, 0) == 0) {
    throw InputError(
        "-noise_type laplace needs {:.1f} GB on each rank for {} readings and {} directions, which "
        "is more than there is; use fewer ranks per node, a lower -rank or a shorter log",
        2e-9 * bytes, readings, z.cols());
  }
  Matrix rows(readings, z.cols());
  const Index width = std::max(block_width, entries_at_once / readings);
  for (Index first = 0; first < z.cols(); first += width) {
    const Index count = std::min(width, z.cols() - first);
    rows.middleCols(first, count) = timeline.observations().whiten(
        timeline.predict(response_to(projection, reduction, z.middleCols(first, count))));
  }
  return rows;
}

// An SVD leaves the signs open. Fixing them by the readings gives the same chains on any ranks.
void fix_signs(Matrix& forward, Update& update) {
  const Matrix witness = Random{}.normal_block({0, 1}, {0, forward.rows()}).transpose();
  const Vector along = product_tn(forward, witness);
  for (Index j = 0; j < along.size(); ++j) {
    if (along[j] >= 0) continue;
    for (Matrix* matrix : {&forward, &update.directions, &update.duals}) matrix->col(j) *= -1;
  }
}

}  // namespace

Observations gaussian_stand_in(const Observations& observations) {
  if (observations.noise().correlation.size() > 0) {
    throw InputError(
        "-noise_type laplace takes independent noise; leave out the correlation, or use "
        "-noise_type gaussian");
  }
  return plan_like(observations, 1 / laplace_rate);
}

RobustPosterior robust_posterior(MPI_Comm comm, const Solution& solution,
                                 const Reduction& reduction, const Timeline& timeline,
                                 double tolerance, const GibbsSettings& settings) {
  const Phase phase("mode");
  const Projection& projection = solution.projection;
  const Observations& observations = timeline.observations();
  RobustPosterior result{.update = Update::of(reduction.posterior)};
  Update& update = result.update;
  // The prior mean is carried by the full dynamics, as it is under Gaussian noise.
  Regression regression{
      forward_rows(comm, projection, reduction, timeline, update.directions),
      observations.whiten(timeline.values() -
                          timeline.predict(projection.response.to(projection.start)))};
  fix_signs(regression.forward, update);

  RobustMode mode;
  on_root(comm, [&] { mode = robust_mode(regression, tolerance); });
  broadcast_resizing(comm, mode.state);
  broadcast_resizing(comm, mode.pulls);
  result.duality_gap = max_over(comm, mode.gap);
  {
    const Phase sampling("chains");
    result.chains = gibbs_sample(comm, regression, mode.state, settings);
  }
  result.map = product(update.directions, mode.state);
  update.mean = product(update.directions, result.chains.mean);
  update.spread = result.chains.spread;
  result.residuals =
      observations.colour(regression.data - product(regression.forward, result.chains.mean));
  result.leverages = regression.energies(update.spread);

  if (reduction.method == Method::olru) {  // the readings pull on the discarded directions too
    regression = {};
    const Matrix rest =
        solution.signal.right.rightCols(solution.signal.values.size() - reduction.rank);
    const Vector pulled = product(
        rest, product_tn(forward_rows(comm, projection, reduction, timeline, rest), mode.pulls));
    result.map += pulled;
    update.mean += pulled;
  }
  return result;
}

}  // namespace backcast
