#pragma once

#include <vector>

#include "backcast/fem/mesh.hpp"
#include "gmsh_file.hpp"

namespace backcast {

/// A whole mesh on one rank. Vertices and cells are numbered by their places, so the tags hold
/// no numbers.
struct SerialMesh {
  Shape shape = Shape::segment;
  std::vector<Point> points;
  std::vector<PetscInt> cells;
  MeshTags tags;
  std::vector<std::string> remarks;  ///< for the user
};

/// Checks the elements, orients them, and finds the outside and the connected pieces.
SerialMesh mesh_of_elements(GmshFile file, const std::string& name);

/// Cuts rank 0's mesh by recursive coordinate bisection, which takes a tenth of the time of a
/// graph partitioner, and orders each rank's part so that neighbours are close. Collective.
Mesh distribute(MPI_Comm comm, SerialMesh whole);

}  // namespace backcast
