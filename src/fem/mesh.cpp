#include "backcast/fem/mesh.hpp"

#include <fmt/ranges.h>
#include <petscdmplex.h>
#include <petscsf.h>
#include <strings.h>

#include <algorithm>
#include <limits>

#include "backcast/linalg/memory.hpp"
#include "backcast/petsc/comm.hpp"

namespace backcast {
namespace {

// Tells the DMPlex which of its vertices are copies of another rank's.
void link_shared_vertices(DM plex, const MeshTags& tags, std::int64_t total_vertices) {
  const std::vector<PetscInt> numbers(tags.vertex_numbers.begin(), tags.vertex_numbers.end());
  const auto count = static_cast<PetscInt>(numbers.size());
  const auto first = static_cast<PetscInt>(tags.cell_numbers.size());
  Owned<PetscLayout, PetscLayoutDestroy> layout;
  check(PetscLayoutCreateFromSizes(comm_of(plex), PETSC_DECIDE,
                                   static_cast<PetscInt>(total_vertices), 1, layout.out()));
  Owned<PetscSF, PetscSFDestroy> shared;
  check(PetscSFCreateByMatchingIndices(layout, count, numbers.data(), nullptr, first, count,
                                       numbers.data(), nullptr, first, nullptr, shared.out()));
  check(DMSetPointSF(plex, shared));
}

}  // namespace

const Group* Labels::find(const std::string& name) const {
  auto match = std::ranges::find(groups, name, &Group::name);
  if (match == groups.end()) {
    match = std::ranges::find_if(groups, [&](const Group& group) {
      return strcasecmp(group.name.c_str(), name.c_str()) == 0;
    });
  }
  return match == groups.end() ? nullptr : &*match;
}

const std::vector<int>& Labels::of(const std::string& name, const std::string& origin) const {
  if (const Group* const group = find(name)) return group->labels;
  throw InputError("{}: the mesh has no {} named '{}'; it has {}", origin, kind, name, names());
}

std::string Labels::names() const {
  if (groups.empty()) return "none (they are a Gmsh file's physical groups)";
  std::vector<std::string> all;
  all.reserve(groups.size());
  for (const Group& group : groups) all.push_back(group.name);
  return fmt::format("'{}'", fmt::join(all, "', '"));
}

Mesh::Mesh(MPI_Comm comm, Shape shape, const Block& points, std::vector<PetscInt> cells,
           MeshTags tags)
    : shape_(shape),
      dimension_(reference_cell(shape).dimension),
      corners_(reference_cell(shape).corners),
      tags_(std::move(tags)),
      total_cells_(sum_over<std::int64_t>(comm, cell_count())),
      total_vertices_(
          1 + max_over(comm, vertex_count() > 0 ? std::ranges::max(tags_.vertex_numbers) : -1)) {
  if (dimension_ == 3) {  // DMPlex turns the first face the other way; the swap is its own inverse
    const DMPolytopeType type = corners_ == 4 ? DM_POLYTOPE_TETRAHEDRON : DM_POLYTOPE_HEXAHEDRON;
    check(DMPlexInvertCell(type, cone_order_.data()));
    for (Index cell = 0; cell < cell_count(); ++cell) {
      check(DMPlexInvertCell(type, &cells[cell * corners_]));
    }
  }
  check(DMPlexCreate(comm, plex_.out()));
  check(DMSetDimension(plex_, dimension_));
  check(DMPlexBuildFromCellList(plex_, static_cast<PetscInt>(cell_count()),
                                static_cast<PetscInt>(vertex_count()), corners_, cells.data()));
  if (size_of(comm) > 1) link_shared_vertices(plex_, tags_, total_vertices_);
  check(DMPlexBuildCoordinatesFromCellList(plex_, dimension_, points.data()));

  check(DMPlexGetCones(plex_, &cones_));
  Vec coordinates = nullptr;
  const double* array = nullptr;
  check(DMGetCoordinatesLocal(plex_, &coordinates));
  check(VecGetArrayRead(coordinates, &array));
  coordinates_ = array;  // a vector in host memory keeps its array
  check(VecRestoreArrayRead(coordinates, &array));
}

CellMap Mesh::map(Index cell) const {
  CellMap result;
  result.shape = shape_;
  result.dimension = dimension_;
  result.corners.resize(3, corners_);
  for (int i = 0; i < corners_; ++i) result.corners.col(i) = point(vertex(cell, i));
  return result;
}

std::span<const Facet> Mesh::facets_of(Index cell) const {
  return std::ranges::equal_range(tags_.facets, cell, {}, &Facet::cell);
}

void require_mesh_fits(MPI_Comm comm, const Element& element, double cells,
                       const std::string& origin) {
  const auto largest = static_cast<double>(std::numeric_limits<PetscInt>::max());
  const double entries = cells * element.size() * element.size();
  const double nodes = cells * (element.degree == 1 ? 1 : 1 << element.dimension());
  if (nodes > largest || entries / size_of(comm) > largest) {
    throw InputError(
        "{}: {:.3g} cells are too many for PETSc's {}-bit indices on {} rank(s); use a coarser "
        "mesh, or more ranks and a PETSc with 64-bit indices",
        origin, cells, 8 * sizeof(PetscInt), size_of(comm));
  }
  const double bytes = (200 * cells + 8 * entries) / size_of(comm);
  if (bytes > 1e8 && factor_budget(comm).stride(bytes, 0) == 0) {
    throw InputError(
        "{}: {:.3g} cells take about {:.3g} GB on each rank, which leaves too little memory to "
        "solve with them; use a coarser mesh or more nodes",
        origin, cells, bytes / 1e9);
  }
}

}  // namespace backcast
