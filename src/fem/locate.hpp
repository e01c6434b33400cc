#pragma once

#include <vector>

#include "backcast/fem/mesh.hpp"

// Finding points in a mesh. Every rank passes the same points. Collective.
namespace backcast {

struct Location {
  bool found = false;  ///< by some rank
  Index cell = -1;     ///< on all ranks but that one, -1
  Point reference = Point::Zero();
};

/// Of the cells that hold a point, the one with the lowest number gets it.
std::vector<Location> locate(const Mesh& mesh, std::vector<Point> points);

struct WallPoint {
  Location location;
  Point position;
  double distance = 0;

  /// How far from the mesh a point can be there and yet be on the wall that it approximates.
  double allowance = 0;
};

/// The nearest point of the mesh's outside.
WallPoint project_on_wall(const Mesh& mesh, const Point& point);

}  // namespace backcast
