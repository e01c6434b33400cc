#pragma once

#include <functional>
#include <string>

#include "backcast/fem/space.hpp"

// Fields given by the user, as values at this rank's unknowns. Collective.
namespace backcast {

/// A number or a formula, at the nodes.
Vector interpolate(const Space& space, const Expression& expression);

/// Values at the nodes, in any order, with or without the Dirichlet nodes. Every rank holds all.
struct PointValues {
  Matrix points;  ///< a row each
  Vector values;
  std::string file;                          ///< for messages
  std::function<std::string(Index)> origin;  ///< "file:line" of a row
};

/// An InputError names a row that is at no node, a node given twice, or one that is missing.
Vector match_nodes(const Space& space, const PointValues& given);

}  // namespace backcast
