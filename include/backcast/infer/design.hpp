#pragma once

#include <vector>

#include "backcast/infer/analysis.hpp"

namespace backcast {

struct Placement {
  Index candidate;
  double gain;  ///< the expected information that it adds to those before it, in nats
};

/// Chooses sensors one at a time, each for the greatest gain. The solution is that of a problem
/// whose sensors are all the candidates, each read at all the plan's times with independent
/// noise. Collective.
std::vector<Placement> place_sensors(MPI_Comm comm, const Solution& solution,
                                     const Observations& plan, Index count, double tolerance);

}  // namespace backcast
