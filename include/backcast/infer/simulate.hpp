#pragma once

#include "backcast/infer/analysis.hpp"

namespace backcast {

/// What the sensors read without noise, for each reading, when the system starts from the prior
/// mean. The error is within the tolerance times the noise. Collective.
std::pair<Route, Vector> exact_readings(const Problem& certain, Route route, double tolerance);

/// Independent Laplacian noise with the sensors' standard deviations.
Vector draw_laplace_noise(const Observations& observations, const Random& random);

}  // namespace backcast
