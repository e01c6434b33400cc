#include "backcast/infer/analysis.hpp"

#include <algorithm>

#include "backcast/infer/converge.hpp"
#include "backcast/petsc/ledger.hpp"
#include "backcast/propagate/dense_system.hpp"
#include "backcast/propagate/fisher.hpp"
#include "backcast/propagate/krylov.hpp"
#include "backcast/propagate/modal.hpp"

namespace backcast {
namespace {

// Each sensor takes a dozen Krylov vectors, and fewer in a crowd, where neighbours see the same
// modes. Costs are in units of one unknown of one vector, fitted to the benchmark's timings.
Route cheapest_route(const Problem& problem, const Demand& demand) {
  if (is_small(problem.system)) return Route::dense;
  const auto unknowns = static_cast<double>(global_rows(problem.system.a));
  const auto sensors = static_cast<double>(problem.system.sensors.count());
  const double modes = modes_needed(problem, demand) + 20;
  const double vectors = std::min(14 * sensors, modes + 5 * sensors);
  const double by_krylov = unknowns * vectors * (1 + vectors / 170) + 0.36 * std::pow(vectors, 3);
  const double by_modes = 14 * unknowns * modes + 0.6 * std::pow(modes, 3);
  return by_modes < by_krylov ? Route::modal : Route::krylov;
}

}  // namespace

std::pair<Route, std::unique_ptr<Propagator>> make_propagator(const Problem& problem, Route route,
                                                              const Demand& demand) {
  const Phase phase("projection");
  if (route == Route::automatic) route = cheapest_route(problem, demand);
  switch (route) {
    case Route::ts:
      return {route, ts_propagator(problem, demand)};
    case Route::modal:
      return {route, modal_propagator(problem, demand)};
    case Route::dense:
      return {route, dense_propagator(problem)};
    default:
      return {route, krylov_propagator(problem, demand)};
  }
}

Observations plan_like(const Observations& observations, double noise_factor) {
  const Readings& readings = observations.readings();
  return {{readings.times, readings.starts, readings.sensor},
          {noise_factor * observations.noise().std, observations.noise().correlation}};
}

Problem observed_by(const Problem& problem, const Observations& observations) {
  return {problem.system,     problem.prior,     observations,
          problem.prior_mean, problem.diffusion, problem.modes};
}

Timeline timeline_of(const Problem& problem) {
  const Observations& observations = problem.observations;
  if (!observations.has_data()) return Timeline(observations);
  return Timeline(observations,
                  observations.values() - observations.per_reading(problem.system.at_rest()));
}

std::pair<Route, Solution> project(const Problem& problem, const Settings& settings,
                                   const std::vector<Method>& methods, Timeline& timeline) {
  const bool stepped = settings.propagator == Route::ts;
  const Goal goal{.demand = {.tolerance = settings.tolerance,
                             .rank = settings.rank,
                             .posterior = problem.observations.has_data() || !settings.rank,
                             .gramian = std::ranges::any_of(methods, uses_gramian),
                             .dynamics = std::ranges::any_of(methods, reduces_dynamics)},
                  .spectrum_tolerance = stepped ? settings.tolerance : 1e-3 * settings.tolerance,
                  .methods = methods,
                  .insist = !(stepped && StepControl::from_options().held)};
  const auto [route, propagator] = make_propagator(problem, settings.propagator, goal.demand);
  return {route, converge(problem, *propagator, goal, timeline)};
}

Analysis analyse(const Problem& problem, const Settings& settings, Route route, Solution solution,
                 const Timeline& timeline) {
  const MPI_Comm comm = problem.comm();
  const Method method = settings.method;
  if (settings.matrix_free_pencil && method == Method::pdbt) {
    throw InputError(
        "-pencil shell balances with the prior itself, so it does not serve -method pdbt");
  }
  Reduction reduction = truncate(comm, solution, timeline, method,
                                 balance_for(comm, method, solution, problem.observations),
                                 settings.rank, settings.tolerance);
  // With time stepping the pencil has been solved on shells already.
  if (settings.matrix_free_pencil && route != Route::ts && reduction.rank > 0) {
    const Index rank = reduction.rank;
    Vector values = reduction.balancing.hankel.values;
    reduction = truncate(
        comm, solution, timeline, method,
        balance_matrix_free(problem, solution.projection, reduction.balancing.observability, rank),
        rank, settings.tolerance);
    // The eigensolver stops at the rank, and the tail sum needs the values beyond it.
    values.head(reduction.rank) = reduction.balancing.hankel.values.head(reduction.rank);
    reduction.balancing.hankel.values = values;
  }
  return {route, std::move(solution), std::move(reduction)};
}

Analysis analyse(const Problem& problem, const Settings& settings) {
  Timeline timeline = timeline_of(problem);
  auto [route, solution] = project(problem, settings, {settings.method}, timeline);
  return analyse(problem, settings, route, std::move(solution), timeline);
}

}  // namespace backcast
