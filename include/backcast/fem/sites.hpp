#pragma once

#include <span>
#include <string>
#include <vector>

#include "backcast/fem/space.hpp"
#include "backcast/linalg/block.hpp"

namespace backcast {

/// Where a sensor or a probe reads the state: at a point, or as a mean over a ball or a group.
struct Site {
  std::string name;
  std::vector<double> position;  ///< as many coordinates as were given
  double radius = 0;             ///< if positive, the mean over the body within this distance
  std::string region;            ///< if set, the mean over this region or boundary
  std::string origin;            ///< "file:line", for messages
};

/// The readings at the sites, which every rank passes whole. A point just outside a curved wall
/// is moved onto the mesh, with a note; one further out is an InputError. Collective.
Functionals functionals_at(const Space& space, std::span<const Site> sites);

}  // namespace backcast
