#pragma once

#include <functional>
#include <optional>

#include "backcast/linalg/random.hpp"
#include "backcast/petsc/handle.hpp"

namespace backcast {

/// Draws whose covariance is a given sparse matrix: this rank's rows, and a column per draw.
/// They do not depend on the partition. Collective.
using NoiseSource = std::function<Block(const Random& random, Share draws)>;

/// The operator M^-1 K of a mesh model, from which priors and the eigenbasis are made: the
/// diffusion term over its mean diffusivity, with homogeneous boundary conditions.
struct Diffusion {
  OwnedMat stiffness;  ///< K
  OwnedMat mass;       ///< M, weighted by the heat capacity over its mean
  NoiseSource stiffness_noise;
  NoiseSource mass_noise;
  int dimension = 0;
  double volume = 0;
  double diffusivity = 1;  ///< the mean
  bool singular = false;   ///< some piece of the body is fully insulated

  /// Set if the system is exactly E = M and A = -(diffusivity K + decay M), so that it shares
  /// its eigenvectors with (K, M).
  std::optional<double> decay;
};

}  // namespace backcast
