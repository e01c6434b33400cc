#pragma once

#include <optional>

#include "backcast/fem/forms.hpp"

namespace backcast {

/// Damping of the wiggles that advection causes in cells too coarse for diffusion.
struct Stabilisation {
  OwnedMat matrix;  ///< symmetric and semidefinite, on the unknowns
  Vector fixed;     ///< what the Dirichlet values add to its product
  double peclet;    ///< the largest of any cell
};

/// Penalises the part of v . grad u that is not continuous (orthogonal subscales, with a lumped
/// projection). That leaves the mass matrix alone, and smooth solutions to second order. Cells
/// whose Peclet number is below 1 need none, and if all are such there is nothing. Collective.
std::optional<Stabilisation> stabilise(const Space& space, const Velocities& velocity,
                                       const Tensors& conductivity);

}  // namespace backcast
