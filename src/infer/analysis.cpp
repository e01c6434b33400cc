#include "backcast/infer/analysis.hpp"

#include <algorithm>

#include "backcast/infer/converge.hpp"
#include "backcast/petsc/ledger.hpp"
#include "backcast/propagate/fisher.hpp"
#include "backcast/propagate/galerkin.hpp"
#include "backcast/propagate/krylov.hpp"

namespace backcast {
namespace {

Route cheapest_route(const Problem& problem) {
  return is_small(problem.system) ? Route::dense : Route::krylov;
}

std::unique_ptr<Propagator> make_propagator(Route route, const Problem& problem,
                                            const Demand& demand) {
  const Phase phase("projection");
  switch (route) {
    case Route::ts:
      return ts_propagator(problem, demand);
    case Route::dense:
      return dense_propagator(problem);
    default:
      return krylov_propagator(problem, demand);
  }
}

}  // namespace

Timeline timeline_of(const Problem& problem) {
  const Observations& observations = problem.observations;
  if (!observations.has_data()) return Timeline(observations);
  return Timeline(observations,
                  observations.values() - observations.per_reading(problem.system.at_rest()));
}

std::pair<Route, Solution> project(const Problem& problem, const Settings& settings,
                                   const std::vector<Method>& methods, Timeline& timeline) {
  const Route route =
      settings.propagator == Route::automatic ? cheapest_route(problem) : settings.propagator;
  const bool stepped = route == Route::ts;
  const Goal goal{.demand = {.tolerance = settings.tolerance,
                             .rank = settings.rank,
                             .posterior = problem.observations.has_data() || !settings.rank,
                             .gramian = std::ranges::any_of(methods, uses_gramian),
                             .dynamics = std::ranges::any_of(methods, reduces_dynamics)},
                  .spectrum_tolerance = stepped ? settings.tolerance : 1e-3 * settings.tolerance,
                  .methods = methods,
                  .insist = !(stepped && StepControl::from_options().held)};
  const std::unique_ptr<Propagator> propagator = make_propagator(route, problem, goal.demand);
  return {route, converge(problem, *propagator, goal, timeline)};
}

Analysis analyse(const Problem& problem, const Settings& settings) {
  const MPI_Comm comm = problem.comm();
  const Method method = settings.method;
  if (settings.matrix_free_pencil && method == Method::pdbt) {
    throw InputError(
        "-pencil shell balances with the prior itself, so it does not serve -method pdbt");
  }
  Timeline timeline = timeline_of(problem);
  auto [route, solution] = project(problem, settings, {method}, timeline);
  Reduction reduction = truncate(comm, solution, timeline, method,
                                 balance_for(comm, method, solution, problem.observations),
                                 settings.rank, settings.tolerance);
  // With time stepping the pencil has been solved on shells already.
  if (settings.matrix_free_pencil && route != Route::ts && reduction.rank > 0) {
    reduction = truncate(comm, solution, timeline, method,
                         balance_matrix_free(problem, solution.projection,
                                             reduction.balancing.observability, reduction.rank),
                         reduction.rank, settings.tolerance);
  }
  return {route, std::move(solution), std::move(reduction)};
}

}  // namespace backcast
