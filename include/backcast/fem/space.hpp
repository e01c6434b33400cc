#pragma once

#include <cstdint>
#include <vector>

#include "backcast/fem/coefficient.hpp"
#include "backcast/fem/mesh.hpp"
#include "backcast/fem/nodal_mesh.hpp"
#include "backcast/fem/sharing.hpp"

namespace backcast {

/// The nodes of degree 2 that are not vertices. They are numbered after the vertices, in an
/// order that does not depend on the partition.
struct Midpoints {
  std::vector<PetscInt> of_cells;  ///< for each cell, indices that go on from the vertices'
  std::vector<std::int64_t> numbers;
  std::vector<Point> points;
  std::int64_t total = 0;
};

/// Collective.
Midpoints find_midpoints(const Mesh& mesh);

/// The rows that nodes have in distributed matrices and blocks.
struct Numbering {
  std::vector<PetscInt> row;    ///< for each node that this rank's cells use; -1 for none
  std::vector<PetscInt> owned;  ///< the nodes of this rank's rows
  PetscInt first = 0;           ///< the first of those rows
  PetscInt total = 0;

  [[nodiscard]] Index count() const { return std::ssize(owned); }
};

/// Continuous finite elements on a mesh. The unknowns are the values at the nodes that no
/// Dirichlet condition fixes. Whatever returns a Block, a Vector or a mesh is collective.
class Space {
 public:
  /// dirichlet holds, for each facet label, the fixed value or nothing. Collective.
  Space(Mesh mesh, int degree, const std::vector<Components>& dirichlet);

  [[nodiscard]] const Mesh& mesh() const { return mesh_; }
  [[nodiscard]] MPI_Comm comm() const { return mesh_.comm(); }
  [[nodiscard]] int dimension() const { return mesh_.dimension(); }
  [[nodiscard]] const Element& element() const { return element_; }
  [[nodiscard]] const Numbering& unknowns() const { return unknowns_; }
  [[nodiscard]] std::int64_t total_nodes() const {
    return mesh_.total_vertices() + midpoints_.total;
  }

  /// From this rank's unknowns to its even share of the nodes in input order, with zeros at
  /// the Dirichlet nodes; and back.
  [[nodiscard]] Block to_nodes(const BlockView& unknowns) const;
  [[nodiscard]] Block from_nodes(const BlockView& nodes) const;

  /// For this rank's even share of the nodes: the Dirichlet values, and zero elsewhere.
  [[nodiscard]] Vector boundary_values() const;

  /// Of this rank's unknowns, with a column per dimension.
  [[nodiscard]] Block coordinates() const;

  [[nodiscard]] NodalMesh nodal_mesh() const;

  // The nodes that this rank's cells use, for assembly.

  [[nodiscard]] Index node_count() const { return std::ssize(unknowns_.row); }
  [[nodiscard]] Index node(Index cell, int i) const {
    if (i < corners_) return mesh_.vertex(cell, i);
    return midpoints_.of_cells[cell * (cell_nodes_ - corners_) + i - corners_];
  }
  [[nodiscard]] Point point(Index node) const {
    const Index vertices = mesh_.vertex_count();
    return node < vertices ? mesh_.point(node) : midpoints_.points[node - vertices];
  }
  [[nodiscard]] double fixed_value(Index node) const { return fixed_values_[node]; }
  [[nodiscard]] const Homes& homes() const { return homes_; }

  /// A row for every node, on the same ranks and in the same order as the unknowns. Collective.
  [[nodiscard]] Numbering number_all_nodes() const;

  /// Where this rank's unknowns are among its rows of that numbering.
  [[nodiscard]] std::vector<PetscInt> places_of_unknowns(const Numbering& all) const;

  /// Sums the ranks' contributions, given with a row per node, into this rank's rows.
  [[nodiscard]] Block sum_into_rows(const Numbering& numbering, const BlockView& by_node) const;

 private:
  [[nodiscard]] std::vector<std::int64_t> node_numbers() const;
  [[nodiscard]] std::vector<bool> fix_nodes(const std::vector<Components>& dirichlet);
  [[nodiscard]] Numbering number_nodes(const std::vector<bool>& fixed) const;

  Mesh mesh_;
  Element element_;
  int corners_;
  int cell_nodes_;
  Midpoints midpoints_;
  Homes homes_;
  std::vector<double> fixed_values_;
  Numbering unknowns_;
};

}  // namespace backcast
