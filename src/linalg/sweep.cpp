// Triangular solves for several right-hand sides, one in each lane of a vector register. A few
// columns of the factor are applied at a time, with their unknowns held in registers.
#include <algorithm>
#include <bit>

#include "simd.hpp"
#include "supernodes.hpp"

namespace backcast {
namespace {

/// A row of right-hand sides is `parts` registers of `lanes` numbers.
/// A lone right-hand side puts `stack` rows of the factor in a register instead.
template <int lanes, int parts, int stack = 1>
struct SweepKernel {
  using Part = typename Register<lanes>::Type;

  using Stack = typename Register<stack>::Type;
  static constexpr int most_columns = std::clamp((lanes == 8 ? 16 : 8) / parts, 1, 8);

  BACKCAST_INLINE static Part* row(double* x, Node index) {
    return reinterpret_cast<Part*>(x + Index{index} * (lanes * parts));
  }

  /// `l` points at the diagonal entry of the first column, and `rows` starts at its row.
  template <int columns>
  BACKCAST_INLINE static void forward(const double* l, Index stride, std::span<const Node> rows,
                                      double* x) {
    Part* const own = row(x, rows[0]);
    Part held[columns][parts];
    BACKCAST_UNROLL for (int j = 0; j < columns; ++j) {
      const double reciprocal = 1 / l[j * stride + j];
      BACKCAST_UNROLL for (int p = 0; p < parts; ++p) {
        Part sum = own[j * parts + p];
        BACKCAST_UNROLL for (int k = 0; k < j; ++k) sum -= l[k * stride + j] * held[k][p];
        own[j * parts + p] = held[j][p] = sum * reciprocal;
      }
    }
    Index i = columns;
    if constexpr (stack > 1) {
      for (; i + stack <= std::ssize(rows); i += stack) {
        Stack sum = {};
        BACKCAST_UNROLL for (int j = 0; j < columns; ++j) {
          __builtin_prefetch(l + (j + columns) * stride + i);
          sum += *reinterpret_cast<const Stack*>(l + j * stride + i) * held[j][0];
        }
        BACKCAST_UNROLL for (int k = 0; k < stack; ++k) x[rows[i + k]] -= sum[k];
      }
    }
    for (; i < std::ssize(rows); ++i) {
      Part* const target = row(x, rows[i]);
      Part sum[parts];
      __builtin_prefetch(l + columns * (stride + i) + lookahead);
      BACKCAST_UNROLL for (int p = 0; p < parts; ++p) sum[p] = target[p];
      BACKCAST_UNROLL for (int j = 0; j < columns; ++j) {
        BACKCAST_UNROLL for (int p = 0; p < parts; ++p) sum[p] -= l[j * stride + i] * held[j][p];
      }
      BACKCAST_UNROLL for (int p = 0; p < parts; ++p) target[p] = sum[p];
    }
  }

  template <int columns>
  BACKCAST_INLINE static void backward(const double* l, Index stride, std::span<const Node> rows,
                                       double* x) {
    Part* const own = row(x, rows[0]);
    Part held[columns][parts];
    BACKCAST_UNROLL for (int j = 0; j < columns; ++j) {
      BACKCAST_UNROLL for (int p = 0; p < parts; ++p) held[j][p] = own[j * parts + p];
    }
    Index end = std::ssize(rows);
    if constexpr (stack > 1) {
      Stack sums[columns] = {};
      for (; end - stack >= columns; end -= stack) {
        Stack source;
        BACKCAST_UNROLL for (int k = 0; k < stack; ++k) source[k] = x[rows[end - stack + k]];
        BACKCAST_UNROLL for (int j = 0; j < columns; ++j) {
          __builtin_prefetch(l + (j - columns) * stride + end);
          sums[j] += *reinterpret_cast<const Stack*>(l + j * stride + end - stack) * source;
        }
      }
      BACKCAST_UNROLL for (int j = 0; j < columns; ++j) {
        BACKCAST_UNROLL for (int k = 0; k < stack; ++k) held[j][0] -= sums[j][k];
      }
    }
    for (Index i = end - 1; i >= columns; --i) {
      const Part* const source = row(x, rows[i]);
      __builtin_prefetch(l + columns * (i - stride) - lookahead);
      BACKCAST_UNROLL for (int j = 0; j < columns; ++j) {
        BACKCAST_UNROLL for (int p = 0; p < parts; ++p) held[j][p] -= l[j * stride + i] * source[p];
      }
    }
    BACKCAST_UNROLL for (int j = columns - 1; j >= 0; --j) {
      const double reciprocal = 1 / l[j * stride + j];
      BACKCAST_UNROLL for (int p = 0; p < parts; ++p) {
        own[j * parts + p] = held[j][p] *= reciprocal;
        BACKCAST_UNROLL for (int k = 0; k < j; ++k) held[k][p] -= l[k * stride + j] * held[j][p];
      }
    }
  }

  /// Applies the `left` columns of a panel that remain, in the largest steps there are.
  template <Direction direction, int step = most_columns>
  BACKCAST_INLINE static void apply(const Panel& panel, Node left, const double* values,
                                    std::span<const Node> rows, double* x) {
    for (; left >= step; left -= step) {
      const Index j = direction == Direction::forward ? panel.columns - left : left - step;
      const double* const l = values + panel.value_start + j * panel.rows + j;
      if constexpr (direction == Direction::forward) {
        forward<step>(l, panel.rows, rows.subspan(j), x);
      } else {
        backward<step>(l, panel.rows, rows.subspan(j), x);
      }
    }
    if constexpr (step > 1)
      apply<direction, (step > 4 ? 4 : step - 1)>(panel, left, values, rows, x);
  }

  BACKCAST_INLINE static void run(const Supernodes& structure, const double* values,
                                  Direction direction, double* x) {
    const auto panels = std::span(structure.panels).first(structure.eliminated_panels);
    if (direction == Direction::forward) {
      for (const Panel& panel : panels) {
        apply<Direction::forward>(panel, panel.columns, values, structure.rows_of(panel), x);
      }
    } else {
      for (auto panel = panels.rbegin(); panel != panels.rend(); ++panel) {
        apply<Direction::backward>(*panel, panel->columns, values, structure.rows_of(*panel), x);
      }
    }
  }

  /// Entries of the factor between those in use and those being fetched.
  static constexpr Index lookahead = 256;
};

template <int lanes>
struct AnyWidth {
  BACKCAST_INLINE static void run(const Supernodes& structure, const double* values,
                                  Direction direction, double* x, Index width) {
    constexpr int few = std::min(lanes, 4);
    if (width == 1) SweepKernel<1, 1, few>::run(structure, values, direction, x);
    if (width == 4) SweepKernel<few, 4 / few>::run(structure, values, direction, x);
    if (width == 8) SweepKernel<lanes, 8 / lanes>::run(structure, values, direction, x);
    if (width == 16) SweepKernel<lanes, 16 / lanes>::run(structure, values, direction, x);
  }
};

}  // namespace

Index sweep_width(Index columns) {
  static_assert(block_width == 16);
  return columns <= 1 ? 1 : std::max<Index>(4, std::bit_ceil(static_cast<unsigned>(columns)));
}

void sweep(const Supernodes& structure, const double* values, Direction direction, double* x,
           Index width) {
  run_vectorised<AnyWidth>(structure, values, direction, x, width);
}

}  // namespace backcast
