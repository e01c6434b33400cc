#pragma once

#include <cstdint>
#include <vector>

#include "backcast/fem/element.hpp"

namespace backcast {

/// A mesh as plain data, in input order. Each rank holds its even share of the nodes, and its
/// even share of the cells.
struct NodalMesh {
  Element element;
  Block points;                     ///< a row per node, a column per dimension
  std::vector<std::int64_t> cells;  ///< element.size() node numbers for each cell

  /// The points with three coordinates each.
  [[nodiscard]] Block points_in_space() const {
    Block padded = Block::Zero(points.rows(), 3);
    padded.leftCols(points.cols()) = points;
    return padded;
  }
};

}  // namespace backcast
