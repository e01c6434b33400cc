#pragma once

#include <memory>

#include "backcast/model/diffusion.hpp"
#include "backcast/model/prior.hpp"
#include "backcast/model/system.hpp"

// Priors that are stationary laws of E dx = A x dt + B dW, and so compatible with the dynamics.
// `dense` chooses the method for small systems. An unstable system is an InputError. Collective.
namespace backcast {

/// With the system's own B.
std::unique_ptr<Prior> spinup_prior(const System& system, bool dense);

/// With B = I, or on a mesh, whose diffusion is then given, with white noise in space.
std::unique_ptr<Prior> white_spinup_prior(const System& system, const Diffusion* diffusion,
                                          bool dense);

/// Gamma + Delta, where A Delta E^T + E Delta A^T cancels the positive part of
/// A Gamma E^T + E Gamma A^T. A large prior must be a FactorPrior.
std::unique_ptr<Prior> repaired_prior(const System& system, const Prior& prior, bool dense);

}  // namespace backcast
