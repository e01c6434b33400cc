#include "thin_product.hpp"

#include <bit>

#include "simd.hpp"

namespace backcast {
namespace {

constexpr Index cached_depth = 64;
constexpr Index lookahead = 12 << 10;  // bytes

/// Runs through the tall matrix ahead of its use, a few bytes for each turn of the innermost loop.
struct Fetch {
  const char* next;
  Index pace;
};

template <int widest>
struct ThinKernel {
  /// A tile of the result that stays in registers: `rows` times `parts` of `lanes` numbers.
  template <int rows, int parts, int lanes>
  BACKCAST_INLINE static void tile(const ThinProduct& p, Fetch& fetch, Index row, Index column) {
    using Part = typename Register<lanes>::Type;
    const double* x = p.x + row * p.x_row_stride;
    const double* y = p.y + column;
    const char* next = fetch.next;
    const Index pace = fetch.pace;
    Part sum[rows][parts] = {};
    for (Index k = 0; k < p.depth; ++k, x += p.x_depth_stride, y += p.y_stride) {
      __builtin_prefetch(next);
      next += pace;
      BACKCAST_UNROLL for (int i = 0; i < rows; ++i) {
        BACKCAST_UNROLL for (int j = 0; j < parts; ++j) {
          sum[i][j] += x[i * p.x_row_stride] * reinterpret_cast<const Part*>(y)[j];
        }
      }
    }
    fetch.next = next;
    BACKCAST_UNROLL for (int i = 0; i < rows; ++i) {
      Part* const out = reinterpret_cast<Part*>(p.out + (row + i) * p.out_stride + column);
      BACKCAST_UNROLL for (int j = 0; j < parts; ++j) out[j] += sum[i][j];
    }
  }

  template <int rows, int width = 2 * widest>
  BACKCAST_INLINE static void tiles_of_row(const ThinProduct& p, Fetch& fetch, Index row,
                                           Index column = 0) {
    constexpr int lanes = std::min(width, widest);
    for (; column + width <= p.columns; column += width)
      tile<rows, width / lanes, lanes>(p, fetch, row, column);
    if constexpr (width > 1) tiles_of_row<rows, width / 2>(p, fetch, row, column);
  }

  BACKCAST_INLINE static void run(const ThinProduct& whole) {
    constexpr int rows = widest == 8 ? 8 : 4;
    const Index tiles = (whole.rows / rows + whole.rows % rows) *
                        (whole.columns / (2 * widest) +
                         std::popcount(static_cast<std::size_t>(whole.columns % (2 * widest))));
    Fetch fetch{
        reinterpret_cast<const char*>(whole.tall.data()) + lookahead,
        static_cast<Index>(whole.tall.size_bytes()) / std::max<Index>(tiles * whole.depth, 1)};
    ThinProduct p = whole;
    for (Index done = 0; done < whole.depth; done += cached_depth) {
      p.depth = std::min(cached_depth, whole.depth - done);
      p.x = whole.x + done * p.x_depth_stride;
      p.y = whole.y + done * p.y_stride;
      Index row = 0;
      for (; row + rows <= p.rows; row += rows) tiles_of_row<rows>(p, fetch, row);
      for (; row < p.rows; ++row) tiles_of_row<1>(p, fetch, row);
    }
  }
};

}  // namespace

void add_thin_product(const ThinProduct& product) { run_vectorised<ThinKernel>(product); }

}  // namespace backcast
