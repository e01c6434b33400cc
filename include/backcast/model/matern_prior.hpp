#pragma once

#include <memory>

#include "backcast/fem/space.hpp"
#include "backcast/model/prior.hpp"

namespace backcast {

/// The covariance s^2 (kappa^2 - Laplacian)^-exponent, of smoothness nu = exponent - d/2.
struct Matern {
  double std = 0;
  double length = 0;  ///< sqrt(8 nu) / kappa, at which the correlation is about 0.14
  double exponent = 2;
};

/// The field lives on all nodes, with a Robin condition that keeps its variance level near the
/// walls, and is then restricted to the unknowns. What it achieves on this mesh is noted.
/// Collective.
std::unique_ptr<Prior> make_matern_prior(const std::shared_ptr<const Space>& space,
                                         const Matern& matern);

}  // namespace backcast
