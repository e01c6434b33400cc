#pragma once

#include <mpi.h>

#include <optional>
#include <vector>

#include "backcast/fem/nodal_mesh.hpp"
#include "backcast/fem/sharing.hpp"

namespace backcast {

/// A field at the centres of a grid of pixels that spans the body in one coordinate plane.
struct Slice {
  int across = 0;  ///< the coordinate along the rows of `values`
  int up = 1;      ///< the coordinate along its columns
  Point low;       ///< the corners of the grid, which agree in the third coordinate
  Point high;
  Matrix values;  ///< NaN outside the body

  [[nodiscard]] Point centre(Index i, Index j) const;
};

/// Samples nodal fields for pictures: along a 1D body, over a 2D one, and on the three middle
/// planes of a 3D one. Each rank samples its own cells, so only pixels are ever gathered.
class Slicer {
 public:
  /// Collective.
  Slicer(MPI_Comm comm, const NodalMesh& mesh);

  [[nodiscard]] int dimension() const { return dimension_; }

  /// From this rank's even share of the nodes; every rank gets the result. Collective.
  [[nodiscard]] std::vector<Slice> operator()(const Vector& nodal) const;

 private:
  struct Pixel {
    int slice;
    int index;
  };

  void lay_out(const Block& points);
  void cover(const CellMap& cell, const Element& element, std::span<const std::int64_t> nodes,
             std::vector<std::int64_t>& needed);

  MPI_Comm comm_;
  int dimension_;
  int cell_nodes_;
  Sample origin_;  // of the reference cell
  std::vector<Slice> blank_;
  std::vector<Pixel> pixels_;    // that lie in this rank's cells
  std::vector<double> weights_;  // for each of them, of its cell's nodes
  std::optional<Homes> nodes_;   // those nodes
};

}  // namespace backcast
