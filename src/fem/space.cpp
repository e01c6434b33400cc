#include "backcast/fem/space.hpp"

#include "backcast/linalg/memory.hpp"

#include <algorithm>
#include <limits>

namespace backcast {
namespace {

Midpoints midpoints_for(const Mesh& mesh, int degree) {
  if (degree == 1) return {};
  if (degree != 2) throw InputError("-degree must be 1 or 2, not {}", degree);
  require_mesh_fits(mesh.comm(), {mesh.shape(), degree}, static_cast<double>(mesh.total_cells()),
                    "-degree 2");
  return find_midpoints(mesh);
}

Eigen::Map<const Vector> as_vector(const std::vector<double>& values) {
  return {values.data(), std::ssize(values)};
}

}  // namespace

Space::Space(Mesh mesh, int degree, const std::vector<Components>& dirichlet)
    : mesh_(std::move(mesh)),
      element_{mesh_.shape(), degree},
      corners_(reference_cell(element_.shape).corners),
      cell_nodes_(element_.size()),
      midpoints_(midpoints_for(mesh_, degree)),
      homes_(comm(), node_numbers(), total_nodes()) {
  unknowns_ = number_nodes(fix_nodes(dirichlet));
  if (unknowns_.total == 0) {
    throw InputError(
        "every node of the mesh has a fixed value, so nothing is unknown; use a finer mesh or "
        "-degree 2");
  }
}

std::vector<std::int64_t> Space::node_numbers() const {
  std::vector<std::int64_t> numbers = mesh_.tags().vertex_numbers;
  numbers.insert(numbers.end(), midpoints_.numbers.begin(), midpoints_.numbers.end());
  return numbers;
}

// Where two boundaries meet, the larger value holds.
std::vector<bool> Space::fix_nodes(const std::vector<Components>& dirichlet) {
  constexpr double unset = -std::numeric_limits<double>::infinity();
  std::vector<std::vector<int>> face_nodes(reference_cell(element_.shape).faces.size());
  for (int face = 0; face < std::ssize(face_nodes); ++face) {
    face_nodes[face] = element_.face_nodes(face);
  }
  std::vector<double> values(mesh_.vertex_count() + midpoints_.points.size(), unset);
  together(comm(), [&] {
    for (const Facet& facet : mesh_.tags().facets) {
      if (dirichlet[facet.label].empty()) continue;
      for (const int i : face_nodes[facet.face]) {
        const Index at = node(facet.cell, i);
        values[at] = std::max(values[at], dirichlet[facet.label][0](point(at)));
      }
    }
  });
  fixed_values_ = homes_.agree(values, MPI_MAX, unset);
  std::vector<bool> fixed(values.size());
  for (std::size_t i = 0; i < fixed.size(); ++i) {
    fixed[i] = fixed_values_[i] != unset;
    if (!fixed[i]) fixed_values_[i] = 0;
  }
  return fixed;
}

// The highest rank that uses a node owns it.
Numbering Space::number_nodes(const std::vector<bool>& fixed) const {
  const PetscInt rank = rank_of(comm());
  const auto owner = homes_.agree(std::vector(fixed.size(), rank), MPI_MAX, PetscInt{0});
  Numbering numbering;
  for (PetscInt i = 0; i < std::ssize(fixed); ++i) {
    if (!fixed[i] && owner[i] == rank) numbering.owned.push_back(i);
  }
  numbering.first = static_cast<PetscInt>(offset_of(comm(), numbering.count()));
  numbering.total = static_cast<PetscInt>(sum_over(comm(), numbering.count()));
  std::vector<PetscInt> rows(fixed.size(), -1);
  for (PetscInt i = 0; i < numbering.count(); ++i) rows[numbering.owned[i]] = numbering.first + i;
  numbering.row = homes_.agree(rows, MPI_MAX, PetscInt{-1});
  return numbering;
}

Numbering Space::number_all_nodes() const { return number_nodes(std::vector(node_count(), false)); }

std::vector<PetscInt> Space::places_of_unknowns(const Numbering& all) const {
  std::vector<PetscInt> places;
  places.reserve(unknowns_.owned.size());
  for (const PetscInt node : unknowns_.owned) places.push_back(all.row[node] - all.first);
  return places;
}

Block Space::to_nodes(const BlockView& unknowns) const {
  Block nodes(homes_.size(), unknowns.cols());
  prefer_huge_pages(nodes.data(), nodes.size());
  // A strip of columns at a time, so that each cache line is visited once.
  constexpr Index strip = 8;
  std::vector<std::vector<double>> copies(std::min(strip, unknowns.cols()),
                                          std::vector<double>(node_count()));
  for (Index first = 0; first < unknowns.cols(); first += strip) {
    const Index count = std::min(strip, unknowns.cols() - first);
    for (Index i = 0; i < unknowns_.count(); ++i) {
      for (Index j = 0; j < count; ++j) copies[j][unknowns_.owned[i]] = unknowns(i, first + j);
    }
    std::vector<std::vector<double>> at_home(count);
    for (Index j = 0; j < count; ++j) at_home[j] = homes_.collect(copies[j], MPI_SUM, 0.0);
    for (Index i = 0; i < nodes.rows(); ++i) {
      for (Index j = 0; j < count; ++j) nodes(i, first + j) = at_home[j][i];
    }
  }
  return nodes;
}

Block Space::from_nodes(const BlockView& nodes) const {
  Block unknowns(unknowns_.count(), nodes.cols());
  std::vector<double> home(homes_.size());
  for (Index j = 0; j < nodes.cols(); ++j) {
    for (Index i = 0; i < nodes.rows(); ++i) home[i] = nodes(i, j);
    const std::vector<double> copies = homes_.spread(home);
    for (Index i = 0; i < unknowns_.count(); ++i) unknowns(i, j) = copies[unknowns_.owned[i]];
  }
  return unknowns;
}

Block Space::sum_into_rows(const Numbering& numbering, const BlockView& by_node) const {
  if (size_of(comm()) == 1) return by_node(numbering.owned, Eigen::all);
  Block rows(numbering.count(), by_node.cols());
  std::vector<double> copies(node_count());
  for (Index j = 0; j < by_node.cols(); ++j) {
    for (Index i = 0; i < node_count(); ++i) copies[i] = by_node(i, j);
    const std::vector<double> sums = homes_.agree(copies, MPI_SUM, 0.0);
    for (Index i = 0; i < numbering.count(); ++i) rows(i, j) = sums[numbering.owned[i]];
  }
  return rows;
}

Vector Space::boundary_values() const {
  return as_vector(homes_.collect(fixed_values_, MPI_REPLACE, 0.0));
}

Block Space::coordinates() const {
  Block result(unknowns_.count(), dimension());
  for (Index i = 0; i < result.rows(); ++i) {
    const Point x = point(unknowns_.owned[i]);
    for (int axis = 0; axis < dimension(); ++axis) result(i, axis) = x[axis];
  }
  return result;
}

NodalMesh Space::nodal_mesh() const {
  NodalMesh result{element_, Block(homes_.size(), dimension()), {}};
  std::vector<double> coordinate(node_count());
  for (int axis = 0; axis < dimension(); ++axis) {
    for (Index i = 0; i < node_count(); ++i) coordinate[i] = point(i)[axis];
    result.points.col(axis) = as_vector(homes_.collect(coordinate, MPI_REPLACE, 0.0));
  }

  const Homes cell_homes(comm(), mesh_.tags().cell_numbers, mesh_.total_cells());
  const std::vector<std::int64_t> numbers = node_numbers();
  result.cells.resize(cell_homes.size() * cell_nodes_);
  std::vector<PetscInt> mine(mesh_.cell_count());
  for (int i = 0; i < cell_nodes_; ++i) {
    for (Index cell = 0; cell < mesh_.cell_count(); ++cell) {
      mine[cell] = static_cast<PetscInt>(numbers[node(cell, i)]);
    }
    const auto home = cell_homes.collect(mine, MPI_REPLACE, PetscInt{0});
    for (std::size_t cell = 0; cell < home.size(); ++cell) {
      result.cells[cell * cell_nodes_ + i] = home[cell];
    }
  }
  return result;
}

}  // namespace backcast
