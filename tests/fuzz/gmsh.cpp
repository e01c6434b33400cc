#include "fem/serial_mesh.hpp"
#include "harness.hpp"

void backcast::fuzz::parse(std::string_view bytes) {
  const SerialMesh mesh = mesh_of_elements(parse_gmsh(bytes, "mesh"), "mesh");
  require(!mesh.cells.empty());
  for (const PetscInt vertex : mesh.cells) require(vertex >= 0 && vertex < std::ssize(mesh.points));
}
