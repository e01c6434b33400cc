#include "thin_product.hpp"

#include "simd.hpp"

namespace backcast {
namespace {

constexpr Index cached_depth = 64;
constexpr Index lookahead =
    1536;  // entries of the tall matrix between those in use and those fetched

template <int widest>
struct Kernel {
  /// A tile of the result that stays in registers: `rows` times `parts` of `lanes` numbers.
  template <int rows, int parts, int lanes>
  BACKCAST_INLINE static void tile(ThinProduct& p, Index row, Index column) {
    using Part = typename Register<lanes>::Type;
    const double* x = p.x + row * p.x_row_stride;
    const double* y = p.y + column;
    const double* tall = p.tall;
    Part sum[rows][parts] = {};
    for (Index k = 0; k < p.depth; ++k, x += p.x_depth_stride, y += p.y_stride) {
      // A tile covers a cache line of a block for each turn of this loop.
      if constexpr (parts == 2 && rows * lanes >= 16) {
        __builtin_prefetch(tall + lookahead);
        tall += rows * lanes / 8;
      }
      BACKCAST_UNROLL for (int i = 0; i < rows; ++i) {
        BACKCAST_UNROLL for (int j = 0; j < parts; ++j) {
          sum[i][j] += x[i * p.x_row_stride] * reinterpret_cast<const Part*>(y)[j];
        }
      }
    }
    p.tall = tall;
    BACKCAST_UNROLL for (int i = 0; i < rows; ++i) {
      Part* const out = reinterpret_cast<Part*>(p.out + (row + i) * p.out_stride + column);
      BACKCAST_UNROLL for (int j = 0; j < parts; ++j) out[j] += sum[i][j];
    }
  }

  template <int rows, int width = 2 * widest>
  BACKCAST_INLINE static void tiles_of_row(ThinProduct& p, Index row, Index column = 0) {
    constexpr int lanes = std::min(width, widest);
    for (; column + width <= p.columns; column += width)
      tile<rows, width / lanes, lanes>(p, row, column);
    if constexpr (width > 1) tiles_of_row<rows, width / 2>(p, row, column);
  }

  BACKCAST_INLINE static void run(const ThinProduct& whole) {
    constexpr int rows = widest == 8 ? 8 : 4;
    ThinProduct p = whole;
    for (Index done = 0; done < whole.depth; done += cached_depth) {
      p.depth = std::min(cached_depth, whole.depth - done);
      p.x = whole.x + done * p.x_depth_stride;
      p.y = whole.y + done * p.y_stride;
      Index row = 0;
      for (; row + rows <= p.rows; row += rows) tiles_of_row<rows>(p, row);
      for (; row < p.rows; ++row) tiles_of_row<1>(p, row);
    }
  }
};

}  // namespace

void add_thin_product(const ThinProduct& product) { run_vectorised<Kernel>(product); }

}  // namespace backcast
