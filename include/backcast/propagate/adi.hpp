#pragma once

#include <memory>

#include "backcast/model/diffusion.hpp"
#include "backcast/model/prior.hpp"
#include "backcast/model/system.hpp"

// Solutions of A P E^T + E P A^T + N = 0 for large systems, by the alternating direction implicit
// iteration. An unstable system is an InputError. Everything here is collective.
namespace backcast {

/// This rank's rows of a thin L with P = L L^T, for N = inputs inputs^T.
Block adi_factor(const System& system, Block inputs);

/// P as an operator, for an N of full rank whose draws come from `noise`.
std::unique_ptr<Prior> adi_prior(const System& system, Mat n, NoiseSource noise);

}  // namespace backcast
