#pragma once

#include "backcast/propagate/projection.hpp"

namespace backcast {

/// Projection on the block rational Krylov space of the sensors.
std::unique_ptr<Propagator> krylov_propagator(const Problem& problem, const Demand& demand);

}  // namespace backcast
