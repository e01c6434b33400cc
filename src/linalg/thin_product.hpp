#pragma once

#include <span>

#include "backcast/linalg/matrix.hpp"

namespace backcast {

/// out += x y, where the rows of out and of y are contiguous and x has any strides.
struct ThinProduct {
  Index rows;
  Index columns;
  Index depth;
  double* out;
  Index out_stride;
  const double* x;
  Index x_row_stride;
  Index x_depth_stride;
  const double* y;
  Index y_stride;
  std::span<const double> tall;  ///< x or y: the one that comes from main memory
};

/// Up to this width, BLAS takes longer to pack the blocks than to multiply them.
constexpr Index thin_width = 2 * block_width;

/// Multiplies the matrices where they lie.
void add_thin_product(const ThinProduct& product);

}  // namespace backcast
