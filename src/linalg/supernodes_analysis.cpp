// Orderings and the symbolic factorisation, by CHOLMOD.
#include <cholmod.h>

#include <algorithm>
#include <numeric>

#include "backcast/petsc/error.hpp"
#include "supernodes.hpp"

namespace backcast {
namespace {

using Long = SuiteSparse_long;

/// Wider supernodes are cut, so that little is stored above the diagonal.
constexpr Node widest_panel = 256;

/// Beyond this work for each unknown, nested dissection repays the time that it takes to find.
constexpr double flops_worth_dissection = 3e5;

/// The pattern of a matrix, in CHOLMOD's hands.
class Graph {
 public:
  Graph(std::span<const Edge> edges, Index rows, Index columns, bool symmetric) {
    cholmod_l_start(&common_);
    common_.print = 0;
    cholmod_triplet* list = cholmod_l_allocate_triplet(rows, columns, edges.size(), symmetric,
                                                       CHOLMOD_PATTERN, &common_);
    if (list == nullptr) return;
    for (const Edge edge : edges) {
      static_cast<Long*>(list->i)[list->nnz] = edge.row;
      static_cast<Long*>(list->j)[list->nnz++] = edge.column;
    }
    pattern_ = cholmod_l_triplet_to_sparse(list, 0, &common_);
    cholmod_l_free_triplet(&list, &common_);
  }
  ~Graph() {
    cholmod_l_free_factor(&factor_, &common_);
    cholmod_l_free_sparse(&pattern_, &common_);
    cholmod_l_finish(&common_);
  }
  Graph(const Graph&) = delete;
  Graph& operator=(const Graph&) = delete;

  Ordering minimum_degree(Node eliminated) {
    std::vector<Long> order(size());
    std::vector<Long> stage(size(), 1);
    std::fill_n(stage.begin(), eliminated, 0);
    require(eliminated == size()
                ? cholmod_l_amd(pattern_, nullptr, 0, order.data(), &common_)
                : cholmod_l_camd(pattern_, nullptr, 0, stage.data(), order.data(), &common_));
    return postordered(std::move(order), eliminated);
  }

  Ordering nested_dissection(Node eliminated) {
    std::vector<Long> order(size());
    require(cholmod_l_metis(pattern_, nullptr, 0, false, order.data(), &common_));
    return postordered(std::move(order), eliminated);
  }

  /// For the pattern times its transpose.
  std::vector<Node> product_minimum_degree() {
    std::vector<Long> order(size());
    require(cholmod_l_colamd(pattern_, nullptr, 0, true, order.data(), &common_));
    return {order.begin(), order.end()};
  }

  const cholmod_factor& symbolic_factor() {
    common_.nmethods = 1;
    common_.method[0].ordering = CHOLMOD_NATURAL;
    common_.postorder = false;
    common_.supernodal = CHOLMOD_SUPERNODAL;
    // Merge supernodes less freely than CHOLMOD would: every solve reads the zeros that it adds.
    std::ranges::copy(std::array{4, 8, 32}, common_.nrelax);
    std::ranges::copy(std::array{0.3, 0.05, 0.02}, common_.zrelax);
    factor_ = cholmod_l_analyze(pattern_, &common_);
    require(factor_ != nullptr);
    return *factor_;
  }

 private:
  static void require(bool success) {
    if (!success) throw ComputeError("memory ran out while ordering a sparse matrix");
  }

  [[nodiscard]] Node size() const {
    require(pattern_ != nullptr);
    return static_cast<Node>(pattern_->nrow);
  }

  Ordering postordered(std::vector<Long> order, Node eliminated) {
    std::ranges::stable_partition(order, [&](Long node) { return node < eliminated; });
    Eigen::Matrix<Long, Eigen::Dynamic, 5> work(size(), 5);
    const auto [parent, post, count, first, level] =
        std::array{&work(0, 0), &work(0, 1), &work(0, 2), &work(0, 3), &work(0, 4)};
    require(cholmod_l_analyze_ordering(pattern_, CHOLMOD_GIVEN, order.data(), nullptr, 0, parent,
                                       post, count, first, level, &common_));
    Ordering result;
    for (const Long column : std::span(post, size())) {
      if (column >= eliminated) continue;
      const auto length = static_cast<double>(count[column]);
      result.nodes.push_back(static_cast<Node>(order[column]));
      result.entries += length;
      result.flops += length * length;
    }
    for (Node node = eliminated; node < size(); ++node) result.nodes.push_back(node);
    return result;
  }

  cholmod_common common_;
  cholmod_sparse* pattern_ = nullptr;
  cholmod_factor* factor_ = nullptr;
};

/// Appends the supernode whose rows are the last `rows` of structure.rows.
void append_panels(Supernodes& structure, Node columns, Node rows) {
  for (Node done = 0; done < columns; done += widest_panel) {
    const Panel panel{structure.size(), std::min(widest_panel, columns - done), rows - done,
                      std::ssize(structure.rows) - (rows - done), structure.values};
    structure.panel_of.resize(panel.first + panel.columns,
                              static_cast<Node>(structure.panels.size()));
    structure.values += Index{panel.rows} * panel.columns;
    structure.panels.push_back(panel);
  }
}

}  // namespace

Ordering order_for_fill(std::span<const Edge> edges, Node size, Node eliminated) {
  if (eliminated == 0) {
    Ordering unchanged{std::vector<Node>(size)};
    std::iota(unchanged.nodes.begin(), unchanged.nodes.end(), 0);
    return unchanged;
  }
  Graph graph(edges, size, size, true);
  Ordering quick = graph.minimum_degree(eliminated);
  if (quick.flops < flops_worth_dissection * size) return quick;
  Ordering dissected = graph.nested_dissection(eliminated);
  return std::move(dissected.flops < quick.flops ? dissected : quick);
}

std::vector<Node> order_cliques(std::span<const std::vector<Node>> cliques, Node size) {
  if (size == 0) return {};
  std::vector<Edge> members;
  for (Node clique = 0; clique < std::ssize(cliques); ++clique) {
    for (const Node node : cliques[clique]) members.push_back({node, clique});
  }
  return Graph(members, size, std::ssize(cliques), false).product_minimum_degree();
}

Supernodes find_supernodes(std::span<const Edge> edges, Node size, Node eliminated) {
  Supernodes structure{.eliminated = eliminated};
  if (eliminated > 0) {
    Graph graph(edges, size, size, true);
    const cholmod_factor& factor = graph.symbolic_factor();
    const auto* const first = static_cast<const Long*>(factor.super);
    const auto* const start = static_cast<const Long*>(factor.pi);
    const auto* const rows = static_cast<const Long*>(factor.s);
    for (Index s = 0; first[s] < eliminated; ++s) {
      structure.rows.insert(structure.rows.end(), rows + start[s], rows + start[s + 1]);
      append_panels(structure,
                    static_cast<Node>(std::min<Long>(first[s + 1], eliminated) - first[s]),
                    static_cast<Node>(start[s + 1] - start[s]));
    }
  }
  structure.eliminated_panels = std::ssize(structure.panels);
  for (Node node = eliminated; node < size; ++node) structure.rows.push_back(node);
  append_panels(structure, size - eliminated, size - eliminated);
  return structure;
}

}  // namespace backcast
