#include <algorithm>
#include <cmath>

#include "backcast/fem/space.hpp"

namespace backcast {
namespace {

// One way to halve a cell.
struct Division {
  std::vector<std::vector<int>> children;
  std::vector<std::vector<int>> parent_face;  // by child and face; -1 inside the parent
};

Division make_division(Shape shape, const std::vector<std::vector<int>>& children) {
  const auto& faces = reference_cell(shape).faces;
  Division division{children, {children.size(), std::vector<int>(faces.size(), -1)}};
  for (int parent = 0; parent < std::ssize(faces); ++parent) {
    const std::vector<int> nodes = Element{shape, 2}.face_nodes(parent);
    for (std::size_t child = 0; child < children.size(); ++child) {
      const auto on_parent = [&](int i) { return std::ranges::count(nodes, children[child][i]); };
      for (std::size_t face = 0; face < faces.size(); ++face) {
        if (std::ranges::all_of(faces[face], on_parent)) division.parent_face[child][face] = parent;
      }
    }
  }
  return division;
}

// The octahedron inside a tetrahedron can be cut along any of three diagonals, which turning the
// tetrahedron about its last corner exchanges.
std::vector<Division> divisions_of(Shape shape) {
  constexpr std::array turned = {1, 2, 0, 3, 5, 6, 4, 8, 9, 7};
  auto children = reference_cell(shape).children;
  std::vector<Division> divisions = {make_division(shape, children)};
  while (shape == Shape::tetrahedron && divisions.size() < 3) {
    for (auto& child : children) {
      for (int& node : child) node = turned[node];
    }
    divisions.push_back(make_division(shape, children));
  }
  return divisions;
}

// The shortest diagonal keeps cells in shape. Rounding does not decide a tie.
const Division& best_division(const std::vector<Division>& divisions, const Block& points,
                              const std::vector<PetscInt>& nodes) {
  const auto diagonal = [&](const Division& division) {
    const std::vector<int>& inner = division.children.back();
    return (points.row(nodes[inner[0]]) - points.row(nodes[inner[1]])).squaredNorm();
  };
  const Division* best = divisions.data();
  for (const Division& division : std::span(divisions).subspan(1)) {
    if (diagonal(division) < 0.999 * diagonal(*best)) best = &division;
  }
  return *best;
}

Mesh halve(const Mesh& mesh) {
  const ReferenceCell& reference = reference_cell(mesh.shape());
  const Midpoints midpoints = find_midpoints(mesh);
  const Index vertices = mesh.vertex_count();
  Block points(vertices + std::ssize(midpoints.points), mesh.dimension());
  for (Index i = 0; i < points.rows(); ++i) {
    const Point point = i < vertices ? mesh.point(i) : midpoints.points[i - vertices];
    for (int axis = 0; axis < mesh.dimension(); ++axis) points(i, axis) = point[axis];
  }
  MeshTags tags = mesh.tags();
  tags.vertex_numbers.insert(tags.vertex_numbers.end(), midpoints.numbers.begin(),
                             midpoints.numbers.end());
  tags.cell_numbers.clear();
  tags.cell_labels.clear();
  tags.facets.clear();

  const std::vector<Division> divisions = divisions_of(mesh.shape());
  const Index children = std::ssize(reference.children);
  std::vector<PetscInt> cells;
  std::vector<PetscInt> nodes(reference.nodes.size());
  auto midpoint = midpoints.of_cells.begin();
  for (Index cell = 0; cell < mesh.cell_count(); ++cell) {
    for (int i = 0; i < std::ssize(nodes); ++i) {
      nodes[i] = i < reference.corners ? static_cast<PetscInt>(mesh.vertex(cell, i)) : *midpoint++;
    }
    const Division& division = best_division(divisions, points, nodes);
    const std::span<const Facet> facets = mesh.facets_of(cell);
    for (Index child = 0; child < children; ++child) {
      for (const int node : division.children[child]) cells.push_back(nodes[node]);
      for (const Facet& facet : facets) {
        for (int face = 0; face < std::ssize(reference.faces); ++face) {
          if (division.parent_face[child][face] != facet.face) continue;
          tags.facets.push_back(
              {static_cast<PetscInt>(cell * children + child), face, facet.label});
        }
      }
      tags.cell_numbers.push_back(mesh.tags().cell_numbers[cell] * children + child);
      tags.cell_labels.push_back(mesh.tags().cell_labels[cell]);
    }
  }
  return {mesh.comm(), mesh.shape(), points, std::move(cells), std::move(tags)};
}

}  // namespace

Mesh refine(Mesh mesh, int times) {
  const double growth = std::pow(1 << mesh.dimension(), times);
  require_mesh_fits(mesh.comm(), {mesh.shape(), 1},
                    static_cast<double>(mesh.total_cells()) * growth, "-refine");
  for (int i = 0; i < times; ++i) mesh = halve(mesh);
  return mesh;
}

}  // namespace backcast
