#pragma once

#include "backcast/propagate/projection.hpp"
#include "backcast/propagate/stepper.hpp"

namespace backcast {

/// The transpose of interpolation: the loads on the grid's outputs that these weights on the
/// readings, a row each, amount to.
History spread_readings(const TimeGrid& grid, const Observations& observations,
                        const Matrix& weights);

/// What the -ts_ options say about the steps.
struct StepControl {
  double longest = INFINITY;   ///< -ts_dt
  bool held = false;           ///< -ts_adapt_type none: that step, whatever its error
  Index most_steps = 200'000;  ///< -ts_max_steps

  static StepControl from_options();
};

/// The informed directions from the Fisher information, applied matrix-free by time stepping.
/// Each projection halves the steps of the one before.
std::unique_ptr<Propagator> ts_propagator(const Problem& problem, const Demand& demand);

}  // namespace backcast
