#include "backcast/infer/reduced_model.hpp"

#include <algorithm>

#include "backcast/petsc/ledger.hpp"

namespace backcast {
namespace {

constexpr double reserve = 4;  // of accuracy, for logs unlike the plan
constexpr double times_per_doubling = 8;

// The plan with every sensor read also on a geometric grid from its first time to its last.
Observations filled_in(const Observations& plan) {
  const Readings& given = plan.readings();
  std::vector<double> grid;
  if (given.times.front() == 0) grid.push_back(0);
  const double doublings =
      plan.first_time() > 0 ? std::log2(plan.last_time() / plan.first_time()) : -1;
  const double steps = std::ceil(times_per_doubling * doublings);
  for (int i = 0; i <= steps; ++i) {
    grid.push_back(i < steps ? plan.first_time() * std::exp2(i * doublings / steps)
                             : plan.last_time());
  }
  std::vector<double> times;
  std::ranges::set_union(given.times, grid, std::back_inserter(times));
  Readings readings{.times = times, .starts = {0}};
  for (const double t : times) {
    if (std::ranges::binary_search(grid, t)) {
      for (int sensor = 0; sensor < plan.noise().std.size(); ++sensor)
        readings.sensor.push_back(sensor);
    } else {
      const Index i = std::ranges::lower_bound(given.times, t) - given.times.begin();
      readings.sensor.insert(readings.sensor.end(), given.sensor.begin() + given.starts[i],
                             given.sensor.begin() + given.starts[i + 1]);
    }
    readings.starts.push_back(readings.count());
  }
  return {std::move(readings), plan.noise()};
}

SmallProjection without_tall_parts(Projection projection, const Functionals& points) {
  projection.lift = projection.lift.sampled(points);
  projection.adjoint = nullptr;
  return projection;
}

// With a rank, the directions of that posterior. Otherwise all that a log in the range can inform.
Matrix directions_to_keep(const Problem& problem, const Settings& settings,
                          const Analysis& analysis) {
  const Posterior& posterior = analysis.reduction.posterior;
  if (settings.rank && settings.method != Method::olru) {
    if (!reduces_dynamics(settings.method)) return posterior.directions;
    const Matrix test = analysis.reduction.balancing.test(analysis.reduction.rank);
    return orthonormal_factor(product_tn(analysis.solution.projection.prior_root, test));
  }
  const Observations all = filled_in(problem.observations);
  const Svd signal =
      solve_projected(problem.comm(), analysis.solution.projection, Timeline(all)).signal;
  return signal.right.leftCols(count_above(signal.values, 0.1 * settings.tolerance / reserve));
}

Places places_at_nodes(const Problem& problem, const Analysis& analysis, const Matrix& kept,
                       const ModelExtent& extent, double tolerance) {
  const auto spread_out = [&](Block block) {
    return extent.space != nullptr ? extent.space->to_nodes(block) : std::move(block);
  };
  Places nodes{.prior_mean = spread_out(Block(problem.prior_mean))};
  if (extent.space != nullptr) nodes.prior_mean += extent.space->boundary_values();
  if (extent.variance) {
    const Marginals state = state_marginals(
        problem, analysis.solution, Update::of(analysis.solution.posterior, 0.01 * tolerance),
        tolerance / (reserve * reserve));
    nodes.prior_variance = spread_out(Block(state.prior_std.cwiseAbs2()));
  }
  nodes.lift = {Columns(problem.comm(), nodes.prior_mean.size()), kept.transpose()};
  for (Index first = 0; first < kept.cols(); first += block_width) {
    const Index count = std::min(block_width, kept.cols() - first);
    nodes.lift.columns.append(
        spread_out(analysis.solution.projection.lift.combine(kept.middleCols(first, count))));
  }
  return nodes;
}

void require_times_in_range(const ReducedModel& model, const Observations& observations) {
  const std::vector<double>& times = observations.readings().times;
  if (times.empty() || (times.front() >= model.first_time * (1 - 1e-9) &&
                        times.back() <= model.last_time * (1 + 1e-9)))
    return;
  // The error estimate is to be trusted a little way beyond the plan, as jitter needs.
  if (model.projection.is_exact_in_time() && times.front() >= 0.5 * model.first_time &&
      times.back() <= 1.1 * model.last_time)
    return;
  throw InputError(
      "the log runs from {:g} to {:g}, but the model holds from {:g} to {:g}; run reduce again "
      "with -times that cover the log",
      times.front(), times.back(), model.first_time, model.last_time);
}

}  // namespace

Marginals Places::marginals(const Update& update) const {
  Vector mean = prior_mean + lift.combine(update.mean);
  if (!prior_variance) return {std::move(mean)};
  return Informed::of(lift, update).within(std::move(mean), *prior_variance);
}

Analysis analyse_for_reuse(const Problem& problem, const Settings& settings) {
  if (settings.rank) return analyse(problem, settings);
  const Observations all = filled_in(problem.observations);
  Settings stricter = settings;
  stricter.tolerance /= reserve;
  Timeline simulated(all);
  auto [route, wide] = project(observed_by(problem, all), stricter, {settings.method}, simulated);
  const Timeline timeline = simulated_timeline(wide.projection, problem.observations);
  Solution solution = solve_projected(problem.comm(), std::move(wide.projection), timeline);
  solution.errors = wide.errors;
  solution.spectrum_error = wide.spectrum_error;
  solution.variance_ratio = wide.variance_ratio;
  solution.neighbour = std::move(wide.neighbour);
  return analyse(problem, settings, route, std::move(solution), timeline);
}

ReducedModel make_reduced_model(const Problem& problem, const Settings& settings,
                                const Analysis& analysis, const ModelExtent& extent) {
  const Phase phase("model");
  const Observations& plan = problem.observations;
  const Projection& projection = analysis.solution.projection;
  const Functionals points = witnesses(problem.system);
  ReducedModel model{
      .settings = settings,
      .unknowns = global_rows(problem.system.a),
      .sensor_names = problem.system.sensor_names,
      .noise = plan.noise(),
      .at_rest = problem.system.at_rest(),
      .first_time = plan.readings().times.empty() ? 0 : plan.readings().times.front(),
      .last_time = plan.last_time(),
      .projection = without_tall_parts(projection, points),
      .kept = directions_to_keep(problem, settings, analysis),
      .probe_names = extent.probe_names};
  model.settings.propagator = analysis.propagator;
  if (analysis.solution.neighbour)
    model.neighbour = without_tall_parts(*analysis.solution.neighbour, points);
  if (extent.space != nullptr) model.mesh = extent.space->nodal_mesh();
  model.nodes = places_at_nodes(problem, analysis, model.kept, extent, settings.tolerance);
  if (extent.probes.count() > 0) {
    const Update none{.mean = Vector::Zero(projection.prior_root.cols()),
                      .directions = Matrix(projection.prior_root.cols(), 0)};
    const Marginals prior = marginals_at(problem, projection, none, extent.probes);
    model.probes = {prior.mean, prior.prior_std.cwiseAbs2(),
                    projection.lift.sampled(extent.probes)};
  }
  return model;
}

Analysis analyse(MPI_Comm comm, const ReducedModel& model, const Observations& observations) {
  require_times_in_range(model, observations);
  const Settings& settings = model.settings;
  const Timeline timeline =
      observations.has_data()
          ? Timeline(observations, observations.values() - observations.per_reading(model.at_rest))
          : simulated_timeline(model.projection, observations);
  const auto witnessed = [](const Solution& solution) {
    return Witnessed(solution.projection.lift.formed(), solution.posterior);
  };
  Solution solution = solve_projected(comm, model.projection, timeline);
  if (model.neighbour) {
    solution.errors =
        witnessed(solve_projected(comm, *model.neighbour, timeline)).gap_to(witnessed(solution));
  }
  solution.errors.mean = std::max({solution.errors.mean, solution.projection.unseen,
                                   rounding_error(solution, observations.last_time())});
  Reduction reduction = truncate(comm, solution, timeline, settings.method,
                                 balance_for(comm, settings.method, solution, observations),
                                 settings.rank, settings.tolerance);

  // The nodes see the posterior through the directions that were kept.
  const Posterior& posterior = reduction.posterior;
  const auto lost = [&](const Matrix& z) -> Matrix {
    return z - product(model.kept, product_tn(model.kept, z));
  };
  solution.errors.mean += solution.posterior.distance(lost(posterior.mean));
  solution.errors.std += (lost(posterior.directions) * posterior.values.asDiagonal()).norm();
  // A model of a given rank is no better than its truncation, and need not be.
  const double allowed = std::max(settings.tolerance, 0.1 * reduction.errors.worst());
  if (any_rank(comm, !(solution.errors.worst() <= allowed))) {
    throw InputError(
        "the model answers this log only to {:.1e}, and its -tol is {:g}; run reduce again {}with "
        "this log as -data",
        solution.errors.worst(), settings.tolerance, settings.rank ? "without -rank, or " : "");
  }
  return {settings.propagator, std::move(solution), std::move(reduction)};
}

// The mean of z is (I + B^T B)^-1 B^T y within the directions, for the whitened forward map B.
ProbeFilter::ProbeFilter(MPI_Comm comm, const ReducedModel& model, const Observations& plan)
    : prior_mean_(model.probes.prior_mean) {
  if (model.settings.method != Method::olr)
    throw InputError("a ProbeFilter needs a model of -method olr");
  const Analysis analysis = analyse(comm, model, plan);
  const Posterior& posterior = analysis.reduction.posterior;
  const Projection& projection = model.projection;
  const Marginals probes = model.probes.marginals(Update::of(posterior));
  require_accurate(probes, model.settings.tolerance);
  std_ = probes.std;
  expected_ = projection.predict(plan, Vector::Zero(posterior.mean.size())) +
              plan.per_reading(model.at_rest);
  const Vector variances = (1 + posterior.values.array().square()).inverse();
  const Matrix along = model.probes.lift.combine(posterior.directions).transpose();
  const Matrix states =
      product(projection.prior_root, product(posterior.directions, variances.asDiagonal() * along));
  gain_ = plan.weigh(Timeline(plan).predict(projection.response.to(states)));
}

Vector ProbeFilter::mean(const Eigen::Ref<const Vector>& values) const {
  if (values.size() != expected_.size()) {
    throw InputError("the log has {} readings, and the filter's plan has {}", values.size(),
                     expected_.size());
  }
  return prior_mean_ + product_tn(gain_, values - expected_);
}

}  // namespace backcast
