#pragma once

#include <petscdm.h>

#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "backcast/fem/element.hpp"
#include "backcast/petsc/handle.hpp"

namespace backcast {

/// A face of a cell that is on the outside of the body, or has a name, or both.
struct Facet {
  PetscInt cell = 0;
  int face = 0;
  int label = 0;
};

/// A named set of cells or of facets.
struct Group {
  std::string name;
  std::vector<int> labels;
};

/// What the labels of cells, or of facets, stand for. Every rank holds all of it.
struct Labels {
  std::string kind;  ///< what a message calls a group
  int count = 1;
  std::vector<Group> groups;

  /// The group of this name in any letter case, or null.
  [[nodiscard]] const Group* find(const std::string& name) const;

  /// The labels of a group. If there is none, an InputError that begins with origin lists those
  /// that exist.
  [[nodiscard]] const std::vector<int>& of(const std::string& name,
                                           const std::string& origin) const;

  /// The groups, for a message.
  [[nodiscard]] std::string names() const;
};

/// What a rank knows of its cells beside their corners. Numbers are those of the input.
struct MeshTags {
  std::vector<std::int64_t> vertex_numbers;
  std::vector<std::int64_t> cell_numbers;
  std::vector<int> cell_labels;
  std::vector<Facet> facets;  ///< ordered by cell

  Labels regions{.kind = "region"};
  Labels boundaries{.kind = "boundary"};
  std::vector<int> piece = {0};     ///< by cell label: the connected piece of the body
  std::vector<int> exterior = {1};  ///< by facet label: whether it is on the outside
};

/// Positively oriented cells of one shape, in a distributed DMPlex without edges or faces.
class Mesh {
 public:
  /// From this rank's vertices, and its cells as rows of indices to them. Collective.
  Mesh(MPI_Comm comm, Shape shape, const Block& points, std::vector<PetscInt> cells, MeshTags tags);

  [[nodiscard]] DM plex() const { return plex_; }
  [[nodiscard]] MPI_Comm comm() const { return comm_of(plex_); }
  [[nodiscard]] Shape shape() const { return shape_; }
  [[nodiscard]] int dimension() const { return dimension_; }
  [[nodiscard]] const MeshTags& tags() const { return tags_; }
  [[nodiscard]] std::int64_t total_cells() const { return total_cells_; }
  [[nodiscard]] std::int64_t total_vertices() const { return total_vertices_; }

  /// This rank's cells, and the vertices that they use.
  [[nodiscard]] Index cell_count() const { return std::ssize(tags_.cell_numbers); }
  [[nodiscard]] Index vertex_count() const { return std::ssize(tags_.vertex_numbers); }

  [[nodiscard]] Index vertex(Index cell, int corner) const {
    return cones_[cell * corners_ + cone_order_[corner]] - cell_count();
  }
  [[nodiscard]] Point point(Index vertex) const {
    const double* const x = coordinates_ + vertex * dimension_;
    return {x[0], dimension_ > 1 ? x[1] : 0, dimension_ > 2 ? x[2] : 0};
  }
  [[nodiscard]] CellMap map(Index cell) const;
  [[nodiscard]] std::span<const Facet> facets_of(Index cell) const;

 private:
  Owned<DM, DMDestroy> plex_;
  Shape shape_;
  int dimension_;
  int corners_;
  MeshTags tags_;
  std::int64_t total_cells_;
  std::int64_t total_vertices_;
  std::array<PetscInt, max_corners> cone_order_{0, 1, 2, 3, 4, 5, 6, 7};
  PetscInt* cones_ = nullptr;  // the DMPlex's own arrays
  const double* coordinates_ = nullptr;
};

/// Throws an InputError that begins with origin if the matrices for so many cells cannot fit
/// PETSc's indices or the memory. Collective.
void require_mesh_fits(MPI_Comm comm, const Element& element, double cells,
                       const std::string& origin);

/// A box with a corner at the origin. Its sides are named xmin, xmax, ymin and so on.
struct Box {
  std::vector<std::int64_t> counts;  ///< divisions in each of 1 to 3 directions
  std::vector<double> size;          ///< empty for a unit box
  bool simplices = true;  ///< cut along the diagonal from the lowest corner to the highest

  [[nodiscard]] Shape shape() const;  ///< an InputError if this is no box
  [[nodiscard]] double cells() const;
};

/// Each rank builds its own part. Vertices and cells are numbered with x fastest. Collective.
Mesh box_mesh(MPI_Comm comm, const Box& box);

/// Reads Gmsh's format 2.2 or 4.1, text or binary, on rank 0 and distributes it. Physical groups
/// become regions and boundaries. Vertices are numbered in the order of their tags. Collective.
Mesh read_gmsh(MPI_Comm comm, const std::filesystem::path& file);

/// Halves every cell in each direction, so many times, on the rank that holds it. Collective.
Mesh refine(Mesh mesh, int times);

}  // namespace backcast
