#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "backcast/fem/sites.hpp"
#include "backcast/fem/space.hpp"
#include "backcast/model/diffusion.hpp"
#include "backcast/model/system.hpp"

namespace backcast {

/// The equation c u_t = div(k grad u) - c v.grad u - c decay u + source.
struct HeatPhysics {
  int degree = 1;

  /// k / c, or else k: a scalar, a diagonal, or the upper triangle by rows.
  Coefficient diffusivity = 1.0;
  Coefficient conductivity;  ///< if given, it replaces the diffusivity

  Coefficient capacity = 1.0;  ///< c
  Coefficient velocity;
  Coefficient source;
  double decay = 0;

  /// Conditions by boundary. One without a name holds on the rest of the outside, which is
  /// otherwise held at zero.
  Coefficient dirichlet;               ///< u
  Coefficient flux;                    ///< k du/dn, the heat that enters
  Coefficient robin;                   ///< h, in k du/dn = h (ambient - u)
  Coefficient ambient;                 ///< zero if it is not given
  std::vector<std::string> insulated;  ///< an empty name stands for the rest
};

struct HeatModel {
  std::shared_ptr<const Space> space;
  System system;  ///< its E is diffusion.mass, also with advection
  Diffusion diffusion;
};

/// Collective.
HeatModel make_heat_model(Mesh mesh, const HeatPhysics& physics, std::span<const Site> sensors);

}  // namespace backcast
