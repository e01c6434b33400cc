#pragma once

#include "backcast/infer/analysis.hpp"

namespace backcast {

/// What the sensors read without noise, for each reading, when the system starts from this
/// state. The error is within the tolerance times the noise. Collective.
Vector exact_readings(const System& system, const Observations& observations, const Vector& state,
                      Route route, double tolerance);

/// Independent Laplacian noise with the sensors' standard deviations.
Vector draw_laplace_noise(const Observations& observations, const Random& random);

}  // namespace backcast
