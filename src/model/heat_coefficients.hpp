#pragma once

#include "backcast/fem/forms.hpp"
#include "backcast/model/heat_model.hpp"

// What the user said of the physics, checked and laid out by the labels of a mesh. A formula is
// checked wherever it is evaluated.
namespace backcast {

struct Materials {
  Scalars capacity;
  Tensors conductivity;
  Velocities transport;  ///< c v; empty if nothing flows
  Scalars source;
};

Materials lay_out_materials(const Mesh& mesh, const HeatPhysics& physics);

/// Where u is not fixed, k du/dn = inflow - transfer u.
struct Walls {
  std::vector<Components> dirichlet;
  Scalars transfer;
  Scalars inflow;
};

Walls lay_out_walls(const Mesh& mesh, const HeatPhysics& physics);

inline bool is_zero(const Varying<double>& function) {
  return !function.formula && function.constant == 0;
}

}  // namespace backcast
