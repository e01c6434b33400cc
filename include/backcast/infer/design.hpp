#pragma once

#include <vector>

#include "backcast/infer/analysis.hpp"

namespace backcast {

struct Placement {
  Index candidate;
  double gain;  ///< the expected information that it adds to those before it, in nats
};

struct Design {
  std::vector<Placement> chosen;
  double gain_of_all = 0;  ///< the candidates together

  Route propagator = Route::automatic;
  Index rank = 0;  ///< of the basis in which the gains were compared
  double spectrum_error = 0;
};

/// Chooses among the problem's sensors one at a time, each for the greatest gain. They are read at
/// all its times, with independent noise. The tolerance is that of the gains, relative. Collective.
Design place_sensors(const Problem& problem, const Settings& settings, Index count);

}  // namespace backcast
