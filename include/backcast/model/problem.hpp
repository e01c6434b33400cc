#pragma once

#include "backcast/model/diffusion.hpp"
#include "backcast/model/observations.hpp"
#include "backcast/model/prior.hpp"
#include "backcast/model/system.hpp"
#include "backcast/spectral/eigenbasis.hpp"

namespace backcast {

/// The unknown x(0) ~ N(prior_mean, prior) of a system, and how it is observed. It borrows its
/// parts.
struct Problem {
  const System& system;
  const Prior& prior;
  const Observations& observations;
  Vector prior_mean = system.rest;  ///< this rank's rows

  /// On a mesh, its diffusion operator and that operator's eigenbasis, which grows on demand.
  const Diffusion* diffusion = nullptr;
  std::shared_ptr<Eigenbasis> modes;

  [[nodiscard]] MPI_Comm comm() const { return system.comm(); }
};

}  // namespace backcast
