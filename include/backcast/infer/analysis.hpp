#pragma once

#include <array>
#include <string_view>
#include <vector>

#include "backcast/infer/truncate.hpp"

// From a problem to its posterior in reduced coordinates. Everything here is collective.
namespace backcast {

enum class Route { automatic, ts, krylov, modal, dense };
constexpr std::array<std::string_view, 5> route_names{"auto", "ts", "krylov", "modal", "dense"};

constexpr std::string_view name_of(Route route) {
  return route_names[static_cast<std::size_t>(route)];
}

struct Settings {
  Method method = Method::olr;
  std::optional<Index> rank;  ///< by default the least that meets the tolerance

  /// Bounds the mean's error in posterior standard deviations, and their relative error.
  double tolerance = 1e-3;

  Route propagator = Route::automatic;
  bool matrix_free_pencil = false;  ///< solve the pencil by EPS on shells of the full size
};

struct Analysis {
  Route propagator = Route::automatic;  ///< the one that was used
  Solution solution;
  Reduction reduction;

  [[nodiscard]] Errors errors() const {
    return {solution.errors.mean + reduction.errors.mean,
            solution.errors.std + reduction.errors.std};
  }
};

/// The same times and gaps without values, and the noise times a factor.
Observations plan_like(const Observations& observations, double noise_factor);

/// The problem with other observations.
Problem observed_by(const Problem& problem, const Observations& observations);

/// The readings less what the sensors read at rest, as the propagators need them.
Timeline timeline_of(const Problem& problem);

/// The propagator that is asked for, or else the cheapest.
std::pair<Route, std::unique_ptr<Propagator>> make_propagator(const Problem& problem, Route route,
                                                              const Demand& demand);

/// Converges a projection that serves all these methods.
std::pair<Route, Solution> project(const Problem& problem, const Settings& settings,
                                   const std::vector<Method>& methods, Timeline& timeline);

/// The method's reduction of a converged solution.
Analysis analyse(const Problem& problem, const Settings& settings, Route route, Solution solution,
                 const Timeline& timeline);

/// The posterior of the initial state. Without data, its mean is that of a simulated log.
Analysis analyse(const Problem& problem, const Settings& settings);

}  // namespace backcast
