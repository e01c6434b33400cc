// The right-looking supernodal factorisation, and Takahashi's recurrence for the inverse.
#include "supernodes.hpp"

#include <cblas.h>

#include <algorithm>

#include "lapack.hpp"

namespace backcast {
namespace {

/// Columns of an update that are formed at a time.
constexpr Node update_width = 128;

/// Up to this many columns, a plain loop over a panel is done before LAPACK has started.
constexpr Node narrow_panel = 8;

template <class Value>
auto as_matrix(const Panel& panel, Value* values) {
  return Eigen::Map<Matrix>(values + panel.value_start, panel.rows, panel.columns);
}

/// Where each of the increasing `wanted` is in `rows`.
void locate(std::span<const Node> wanted, std::span<const Node> rows, Node* places) {
  const auto size = static_cast<Node>(rows.size());
  Node at = 0;
  for (const Node row : wanted) {
    if (rows[at] != row) {
      while (at + 64 < size && rows[at + 64] <= row) at += 64;
      while (at + 8 < size && rows[at + 8] <= row) at += 8;
      while (rows[at] < row) ++at;
    }
    *places++ = at++;
  }
}

/// Calls visit(place in the factor, place in the trapezoid) on and below the diagonal.
template <class Visit>
void visit_trapezoid(const Supernodes& structure, std::span<const Node> rows, Node columns,
                     const Visit& visit) {
  thread_local std::vector<Node> storage;
  if (storage.size() < rows.size()) storage.resize(rows.size());
  Node* const places = storage.data();
  const Index height = std::ssize(rows);
  for (Index j = 0; j < columns;) {
    const Panel& target = structure.panels[structure.panel_of[rows[j]]];
    locate(rows.subspan(j), structure.rows_of(target), places + j);
    for (; j < columns && rows[j] < target.first + target.columns; ++j) {
      const Index column = target.value_start + Index{places[j]} * target.rows;
      for (Index i = j; i < height; ++i) visit(column + places[i], j * height + i);
    }
  }
}

double* at_least(std::vector<double>& scratch, Index rows, Index columns) {
  if (std::ssize(scratch) < rows * columns) scratch.resize(rows * columns);
  return scratch.data();
}

/// Eliminates column by column, and returns the columns with negative pivots.
std::vector<Node> eliminate(Eigen::Ref<Matrix> panel) {
  std::vector<Node> negative;
  for (Node j = 0; j < panel.cols(); ++j) {
    const Index height = panel.rows() - j;
    auto column = panel.col(j).tail(height);
    for (Node k = 0; k < j; ++k) column -= panel(j, k) * panel.col(k).tail(height);
    for (const Node k : negative) column += 2 * panel(j, k) * panel.col(k).tail(height);
    if (column[0] < 0) negative.push_back(j);
    column *= std::copysign(1 / std::sqrt(std::abs(column[0])), column[0]);
  }
  return negative;
}

std::vector<Node> factorise_panel(Eigen::Map<Matrix> panel, std::vector<double>& scratch) {
  const auto rows = static_cast<int>(panel.rows());
  const auto columns = static_cast<int>(panel.cols());
  if (columns <= narrow_panel) return eliminate(panel);
  Eigen::Map<Matrix> original(at_least(scratch, columns, columns), columns, columns);
  original = panel.topRows(columns);
  std::vector<Node> negative;
  if (LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'L', columns, panel.data(), rows) != 0) {
    panel.topRows(columns) = original;
    negative = eliminate(panel.topRows(columns));
  }
  cblas_dtrsm(CblasColMajor, CblasRight, CblasLower, CblasTrans, CblasNonUnit, rows - columns,
              columns, 1, panel.data(), rows, panel.data() + columns, rows);
  for (const Node j : negative) panel.col(j).tail(rows - columns) *= -1;
  return negative;
}

/// From the panel [L; B], writes [L^-T L^-1; 0] in its place and B L^-1 to `reduced`.
void invert_panel(Eigen::Map<Matrix> panel, Eigen::Map<Matrix> reduced) {
  const auto rows = static_cast<int>(panel.rows());
  const auto columns = static_cast<int>(panel.cols());
  const int below = rows - columns;
  reduced = panel.bottomRows(below);
  panel.bottomRows(below).setZero();
  if (columns <= narrow_panel) {
    // From the right, solve X L = B, and Z L = L^-T, whose lower triangle is a diagonal.
    const Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, 0, narrow_panel, narrow_panel>
        factor = panel.topRows(columns);
    for (int j = columns - 1; j >= 0; --j) {
      const double reciprocal = 1 / factor(j, j);
      for (int k = j + 1; k < columns; ++k) reduced.col(j) -= factor(k, j) * reduced.col(k);
      reduced.col(j) *= reciprocal;
      for (int i = columns - 1; i >= j; --i) {
        double sum = i == j ? reciprocal : 0;
        for (int k = j + 1; k < columns; ++k) sum -= panel(i, k) * factor(k, j);
        panel(i, j) = panel(j, i) = sum * reciprocal;
      }
    }
    return;
  }
  LAPACKE_dtrtri_work(LAPACK_COL_MAJOR, 'L', 'N', columns, panel.data(), rows);
  cblas_dtrmm(CblasColMajor, CblasRight, CblasLower, CblasNoTrans, CblasNonUnit, below, columns, 1,
              panel.data(), rows, reduced.data(), std::max(below, 1));
  LAPACKE_dlauum_work(LAPACK_COL_MAJOR, 'L', columns, panel.data(), rows);
}

}  // namespace

Index Supernodes::place(Edge entry) const {
  const auto [column, row] = std::minmax(entry.row, entry.column);
  const Panel& panel = panels[panel_of[column]];
  const std::span<const Node> held = rows_of(panel);
  return panel.value_start + Index{column - panel.first} * panel.rows +
         (std::ranges::lower_bound(held, row) - held.begin());
}

void add_trapezoid(const Supernodes& structure, double* values, std::span<const Node> rows,
                   Node columns, const double* trapezoid) {
  visit_trapezoid(structure, rows, columns,
                  [=](Index sparse, Index dense) { values[sparse] += trapezoid[dense]; });
}

void read_trapezoid(const Supernodes& structure, const double* values, std::span<const Node> rows,
                    Node columns, double* trapezoid) {
  visit_trapezoid(structure, rows, columns,
                  [=](Index sparse, Index dense) { trapezoid[dense] = values[sparse]; });
}

std::optional<std::vector<Node>> factorise(const Supernodes& structure, double* values,
                                           const double* diagonal, PivotRule rule) {
  std::vector<Node> all_negative;
  std::vector<double> scratch;
  for (const Panel& panel : std::span(structure.panels).first(structure.eliminated_panels)) {
    const std::vector<Node> negative = factorise_panel(as_matrix(panel, values), scratch);
    if (rule.definite && !negative.empty()) return std::nullopt;
    for (Node j = 0; j < panel.columns; ++j) {
      const double root = as_matrix(panel, values)(j, j);
      const double ratio = root * root / std::abs(diagonal[panel.first + j]);
      if (!(ratio > rule.least && ratio < rule.most)) return std::nullopt;
    }
    for (const Node j : negative) all_negative.push_back(panel.first + j);
    for (Node top = panel.columns; top < panel.rows; top += update_width) {
      const Node height = panel.rows - top;
      const Node width = std::min(update_width, height);
      const double* const part = values + panel.value_start + top;
      double* const update = at_least(scratch, height, width);
      cblas_dgemm(CblasColMajor, CblasNoTrans, CblasTrans, height, width, panel.columns, -1, part,
                  panel.rows, part, panel.rows, 0, update, height);
      for (const Index j : negative) {
        const double* const column = part + j * panel.rows;
        cblas_dger(CblasColMajor, height, width, 2, column, 1, column, 1, update, height);
      }
      add_trapezoid(structure, values, structure.rows_of(panel).subspan(top), width, update);
    }
  }
  return all_negative;
}

// With Y = B L^-1 and the part W of the inverse that lies between the rows of B, a panel [L; B]
// becomes [L^-T L^-1 + Y^T W Y; -W Y]. W is read from later panels, a trapezoid at a time.
void invert_selected(const Supernodes& structure, double* values) {
  std::vector<double> reduced_scratch;
  std::vector<double> known_scratch;
  for (Index p = structure.eliminated_panels - 1; p >= 0; --p) {
    const Panel& panel = structure.panels[p];
    const Node below = panel.rows - panel.columns;
    double* const reduced = at_least(reduced_scratch, below, panel.columns);
    invert_panel(as_matrix(panel, values), {reduced, below, panel.columns});
    if (below == 0) continue;
    double* const lower = values + panel.value_start + panel.columns;
    for (Node top = 0; top < below; top += update_width) {
      const Node height = below - top;
      const Node width = std::min(update_width, height);
      Eigen::Map<Matrix> known(at_least(known_scratch, height, width), height, width);
      read_trapezoid(structure, values, structure.rows_of(panel).last(height), width, known.data());
      known.topRows(width).triangularView<Eigen::StrictlyUpper>() =
          known.topRows(width).transpose();
      cblas_dgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, height, panel.columns, width, -1,
                  known.data(), height, reduced + top, below, 1, lower + top, panel.rows);
      if (height == width) break;
      cblas_dgemm(CblasColMajor, CblasTrans, CblasNoTrans, width, panel.columns, height - width, -1,
                  known.data() + width, height, reduced + top + width, below, 1, lower + top,
                  panel.rows);
    }
    cblas_dgemm(CblasColMajor, CblasTrans, CblasNoTrans, panel.columns, panel.columns, below, -1,
                reduced, below, lower, panel.rows, 1, values + panel.value_start, panel.rows);
  }
}

}  // namespace backcast
