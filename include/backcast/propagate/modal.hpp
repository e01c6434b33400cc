#pragma once

#include "backcast/propagate/projection.hpp"

namespace backcast {

/// About how many modes the readings depend on, by Weyl's law. Infinite where the eigenbasis
/// does not serve.
double modes_needed(const Problem& problem, const Demand& demand);

/// Projection on ever more of the lowest eigenvectors of the diffusion operator.
std::unique_ptr<Propagator> modal_propagator(const Problem& problem, const Demand& demand);

}  // namespace backcast
