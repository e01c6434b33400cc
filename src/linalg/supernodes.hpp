#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "backcast/linalg/matrix.hpp"

// Sparse Cholesky factors on one rank. Elimination may stop before the last unknowns, whose Schur
// complement is then left in their place.
namespace backcast {

using Node = std::int32_t;

/// An entry of a symmetric matrix, in either triangle.
struct Edge {
  Node row;
  Node column;
};

/// Consecutive columns of the factor that have the same rows, stored as a dense matrix by columns.
/// Its first rows are its own columns, and nothing above the diagonal is used.
struct Panel {
  Node first;  ///< column
  Node columns;
  Node rows;
  Index row_start;
  Index value_start;
};

/// The structure of a factor, in the order of elimination.
struct Supernodes {
  std::vector<Panel> panels;
  std::vector<Node> rows;      ///< of the panels, increasing in each
  std::vector<Node> panel_of;  ///< each column
  Node eliminated = 0;         ///< columns; the rest is a dense triangle
  Index eliminated_panels = 0;
  Index values = 0;

  [[nodiscard]] Node size() const { return static_cast<Node>(panel_of.size()); }

  [[nodiscard]] std::span<const Node> rows_of(const Panel& panel) const {
    return std::span(rows).subspan(panel.row_start, panel.rows);
  }

  /// Where an entry is stored.
  [[nodiscard]] Index place(Edge entry) const;
};

struct Ordering {
  std::vector<Node> nodes;  ///< in the order of elimination
  double entries = 0;       ///< of the eliminated columns
  double flops = 0;
};

/// An order with little fill, in which the nodes from `eliminated` on stay where they are.
Ordering order_for_fill(std::span<const Edge> edges, Node size, Node eliminated);

/// The same for a graph that is given as a union of cliques.
std::vector<Node> order_cliques(std::span<const std::vector<Node>> cliques, Node size);

/// The structure for edges that are numbered in the order of elimination.
Supernodes find_supernodes(std::span<const Edge> edges, Node size, Node eliminated);

/// The sizes that pivots may have, relative to the diagonal of the matrix, and their signs.
struct PivotRule {
  double least;
  double most;
  bool definite;
};

/// Turns the matrix into the L of L S L^T, where S is a diagonal of signs, without pivoting.
/// Returns the columns whose sign is negative, or nothing if a pivot breaks the rule.
std::optional<std::vector<Node>> factorise(const Supernodes& structure, double* values,
                                           const double* diagonal, PivotRule rule);

/// Turns the factor into the entries of the inverse that lie in its structure. The columns that
/// were not eliminated must hold theirs already.
void invert_selected(const Supernodes& structure, double* values);

/// Adds a dense trapezoid, stored like a panel, whose columns are the first of its rows.
void add_trapezoid(const Supernodes& structure, double* values, std::span<const Node> rows,
                   Node columns, const double* trapezoid);

/// Copies such a trapezoid out.
void read_trapezoid(const Supernodes& structure, const double* values, std::span<const Node> rows,
                    Node columns, double* trapezoid);

enum class Direction { forward, backward };

/// The least width that sweep() takes and that holds these columns, at most block_width of them.
Index sweep_width(Index columns);

/// Applies the inverse of the factor (forward) or of its transpose to contiguous rows.
void sweep(const Supernodes& structure, const double* values, Direction direction, double* x,
           Index width);

}  // namespace backcast
