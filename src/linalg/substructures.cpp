#include "substructures.hpp"

#include <algorithm>
#include <numeric>

namespace backcast {
namespace {

/// How many times its diagonal entry a pivot of an indefinite matrix may be.
constexpr double largest_growth = 1e5;

template <class T>
void sort_unique(std::vector<T>& values) {
  std::ranges::sort(values);
  values.erase(std::unique(values.begin(), values.end()), values.end());
}

template <class T>
Node index_in(const std::vector<T>& sorted, std::type_identity_t<T> value) {
  return static_cast<Node>(std::ranges::lower_bound(sorted, value) - sorted.begin());
}

/// Every rank's list, on every rank.
template <class T>
std::vector<std::vector<T>> gather_lists(MPI_Comm comm, const std::vector<T>& own) {
  std::vector<std::vector<T>> lists(size_of(comm));
  lists[rank_of(comm)] = own;
  for (int rank = 0; rank < std::ssize(lists); ++rank) broadcast_resizing(comm, lists[rank], rank);
  return lists;
}

std::vector<Node> inverted(const std::vector<Node>& order) {
  std::vector<Node> position(order.size());
  for (Node i = 0; i < std::ssize(order); ++i) position[order[i]] = i;
  return position;
}

/// Room for right-hand sides, as wide as the sweeps need them.
Eigen::Map<Block> workspace(Buffer& buffer, Index rows, Index columns) {
  const Index width = sweep_width(columns);
  if (buffer.size() < rows * width) buffer = Buffer(rows * width);
  return {buffer.data(), rows, width};
}

}  // namespace

class Substructures::Factor : public Solver {
 public:
  Factor(std::shared_ptr<const Substructures> analysis, double shift, bool definite)
      : analysis_(std::move(analysis)), a_(*analysis_) {
    const bool shares = a_.exchange_ && a_.exchange_->holds();
    together(a_.comm_, [&] {
      own_ = Buffer(a_.own_.values);
      if (shares) shared_ = Buffer(a_.shared_.values);
    });
    for (std::size_t e = 0; e < a_.places_.size(); ++e) {
      own_.data()[a_.places_[e]] = a_.entries_[e][0] + shift * a_.entries_[e][1];
    }
    // A pivot that is lost in the rounding of its diagonal entry stands for a zero.
    const PivotRule rule{
        .least = static_cast<double>(a_.unknowns_ + 16) * std::numeric_limits<double>::epsilon(),
        .most = largest_growth,
        .definite = definite};
    const Vector diagonal = own_diagonal();
    own_negative_ = agreed(factorise(a_.own_, own_.data(), diagonal.data(), rule));
    if (!a_.exchange_) return;
    const Block shared_diagonal = a_.exchange_->collect(
        diagonal.tail(diagonal.size() - a_.interior_).replicate(1, a_.exchange_->holders()));
    sum_schur_complements();
    shared_negative_ =
        agreed(shares ? factorise(a_.shared_, shared_.data(), shared_diagonal.data(), rule)
                      : std::vector<Node>());
  }

  [[nodiscard]] Index negative_pivots() const {
    return sum_over(a_.comm_, std::ssize(own_negative_)) +
           max_over(a_.comm_, std::ssize(shared_negative_));
  }

  [[nodiscard]] Block solve(const BlockView& rhs) const override {
    Block solution(rhs.rows(), rhs.cols());
    prefer_huge_pages(solution.data(), solution.size());
    for (Index first = 0; first < rhs.cols(); first += block_width) {
      const Index count = std::min(block_width, rhs.cols() - first);
      const auto solve_some = count == 1    ? &Factor::solve_columns<1>
                              : count == 8  ? &Factor::solve_columns<8>
                              : count == 16 ? &Factor::solve_columns<16>
                                            : &Factor::solve_columns<Eigen::Dynamic>;
      (this->*solve_some)(rhs.middleCols(first, count), solution.middleCols(first, count));
    }
    return solution;
  }

  [[nodiscard]] Block solve_transpose(const BlockView& rhs) const override { return solve(rhs); }

  Vector inverse_diagonal() && {
    if (a_.exchange_) share_interface_inverse();
    invert_selected(a_.own_, own_.data());
    return own_diagonal()(a_.node_of_row_);
  }

 private:
  [[nodiscard]] std::vector<Node> agreed(std::optional<std::vector<Node>> negative) const {
    if (any_rank(a_.comm_, !negative)) {
      throw SingularMatrix("a matrix that must be positive definite is singular or indefinite");
    }
    return std::move(*negative);
  }

  [[nodiscard]] Vector own_diagonal() const {
    Vector diagonal(a_.own_.size());
    for (const Panel& panel : a_.own_.panels) {
      diagonal.segment(panel.first, panel.columns) =
          Eigen::Map<const Matrix>(own_.data() + panel.value_start, panel.rows, panel.columns)
              .diagonal();
    }
    return diagonal;
  }

  /// Calls work(rank, rows, columns, trapezoid) for each panel of each rank's border. The
  /// trapezoid is the panel on that rank, and scratch space on the others.
  template <class Work>
  void for_border_panels(const Work& work) {
    std::vector<double> scratch;
    const auto panels = std::span(a_.own_.panels).subspan(a_.own_.eliminated_panels);
    for (int rank = 0; rank < size_of(a_.comm_); ++rank) {
      std::vector<Panel> theirs(panels.begin(), panels.end());
      broadcast_resizing(a_.comm_, theirs, rank);
      for (const Panel& panel : theirs) {
        scratch.resize(Index{panel.rows} * panel.columns);
        double* data = rank == rank_of(a_.comm_) ? own_.data() + panel.value_start : scratch.data();
        work(rank, std::span(a_.exchange_->rows(rank)).last(panel.rows), panel.columns,
             std::span(data, scratch.size()));
      }
    }
  }

  void sum_schur_complements() {
    for_border_panels([&](int rank, auto rows, Node columns, std::span<double> trapezoid) {
      broadcast(a_.comm_, trapezoid, rank);
      if (!a_.exchange_->holds()) return;
      add_trapezoid(a_.shared_, shared_.data(), rows, columns, trapezoid.data());
    });
  }

  void share_interface_inverse() {
    const int self = rank_of(a_.comm_);
    if (a_.exchange_->holds()) invert_selected(a_.shared_, shared_.data());
    const bool all_hold = a_.exchange_->holders() == size_of(a_.comm_);
    for_border_panels([&](int rank, auto rows, Node columns, std::span<double> trapezoid) {
      if (self == (all_hold ? rank : 0)) {
        read_trapezoid(a_.shared_, shared_.data(), rows, columns, trapezoid.data());
      }
      if (!all_hold) broadcast(a_.comm_, trapezoid);
    });
  }

  /// A count of columns known when compiling makes the copying of rows several times faster.
  template <int fixed_count>
  void solve_columns(const BlockView& rhs, Eigen::Ref<Block> solution) const {
    const Index count = rhs.cols();
    const auto row = [count](auto& block, Index i) {
      return block.row(i).template head<fixed_count>(count);
    };
    Eigen::Map<Block> x = workspace(a_.own_work_, a_.own_.size(), count);
    auto border = x.bottomRows(x.rows() - a_.interior_);
    border.setZero();
    if (count < x.cols()) x.rightCols(x.cols() - count).setZero();
    // The rows are scattered, so each is fetched well before its turn.
    const auto in_factor = [&](Index i) {
      const double* const soon = &x(a_.node_of_row_[std::min(i + 32, rhs.rows() - 1)], 0);
      for (Index j = 0; j < x.cols() && count > 1; j += 8) __builtin_prefetch(soon + j);
      return row(x, a_.node_of_row_[i]);
    };
    for (Index i = 0; i < rhs.rows(); ++i) in_factor(i) = row(rhs, i);
    sweep(a_.own_, own_.data(), Direction::forward, x.data(), x.cols());
    for (const Node node : own_negative_) x.row(node) *= -1;
    if (a_.exchange_) border.leftCols(count) = solve_interface(border.leftCols(count));
    sweep(a_.own_, own_.data(), Direction::backward, x.data(), x.cols());
    for (Index i = 0; i < rhs.rows(); ++i) row(solution, i) = in_factor(i);
  }

  [[nodiscard]] Block solve_interface(const BlockView& border) const {
    Block whole = a_.exchange_->collect(border);
    if (whole.cols() > 0) {
      Eigen::Map<Block> x = workspace(a_.shared_work_, whole.rows(), whole.cols());
      x.setZero().leftCols(whole.cols()) = whole;
      sweep(a_.shared_, shared_.data(), Direction::forward, x.data(), x.cols());
      for (const Node node : shared_negative_) x.row(node) *= -1;
      sweep(a_.shared_, shared_.data(), Direction::backward, x.data(), x.cols());
      whole = x.leftCols(whole.cols());
    }
    return a_.exchange_->distribute(whole, border.cols());
  }

  std::shared_ptr<const Substructures> analysis_;
  const Substructures& a_;
  Buffer own_;
  Buffer shared_;
  std::vector<Node> own_negative_;
  std::vector<Node> shared_negative_;
};

Substructures::Substructures(Mat k, Mat m)
    : owner_(make_identity(comm_of(k), 0)), comm_(comm_of(k)), unknowns_(global_rows(k)) {
  read_entries(k, m);
  const auto border = static_cast<double>(borders_[rank_of(comm_)].size());
  Ordering ordering;
  together(comm_, [&] {
    ordering = order_for_fill(edges_, interior_ + static_cast<Node>(border), interior_);
  });
  order_ = std::move(ordering.nodes);

  constexpr double bytes_per_entry = 10;  // with the rows, and the zeros that fill up panels
  const double interiors = sum_over(comm_, ordering.entries);
  const double borders = sum_over(comm_, border * border / 2);
  const double edges = sum_over(comm_, static_cast<double>(edges_.size()));
  cost_ = {.own_bytes = bytes_per_entry * max_over(comm_, ordering.entries + border * border / 2),
           .whole_bytes = bytes_per_entry * (interiors + std::min(borders, 50 * edges)),
           .flops = max_over(comm_, ordering.flops),
           .compact = borders <= interiors};
  if (cost_.compact) together(comm_, [&] { order_interface(); });
}

void Substructures::read_entries(Mat k, Mat m) {
  const Share owned = owned_rows(k);
  const SparseRows k_rows = local_rows(k);
  const SparseRows m_rows = m != nullptr ? local_rows(m) : SparseRows(k_rows.rows(), k_rows.cols());
  // Calls visit(row, column, k, m) on the union of the two lower triangles.
  const auto for_entries = [&](const auto& visit) {
    for (Index i = 0; i < owned.count; ++i) {
      SparseRows::InnerIterator a(k_rows, i);
      SparseRows::InnerIterator b(m_rows, i);
      while (a || b) {
        const Index column = std::min(a ? a.col() : unknowns_, b ? b.col() : unknowns_);
        if (column > owned.first + i) break;
        const auto take = [column](SparseRows::InnerIterator& entry) {
          const double value = entry && entry.col() == column ? entry.value() : 0;
          if (entry && entry.col() == column) ++entry;
          return value;
        };
        visit(i, column, std::array{take(a), take(b)});
      }
    }
  };

  std::vector<Index> ghosts;
  for_entries([&](Index, Index column, auto) {
    if (column < owned.first) ghosts.push_back(column);
  });
  sort_unique(ghosts);
  std::vector<Index> interface;
  for (const std::vector<Index>& list : gather_lists(comm_, ghosts)) {
    interface.insert(interface.end(), list.begin(), list.end());
  }
  sort_unique(interface);
  interface_size_ = static_cast<Node>(interface.size());

  // The border is the ghosts, then this rank's own part of the interface.
  std::vector<Node> border;
  for (const Index ghost : ghosts) border.push_back(index_in(interface, ghost));
  Node next_shared = index_in(interface, owned.first);
  const Node end_shared = index_in(interface, owned.first + owned.count);
  interior_ = static_cast<Node>(owned.count) - (end_shared - next_shared);
  Node next_interior = 0;
  for (Index row = owned.first; row < owned.first + owned.count; ++row) {
    const bool shared = next_shared < end_shared && interface[next_shared] == row;
    node_of_row_.push_back(shared ? interior_ + static_cast<Node>(border.size()) : next_interior++);
    if (shared) border.push_back(next_shared++);
  }
  borders_ = gather_lists(comm_, border);

  edges_.reserve((std::max(k_rows.nonZeros(), m_rows.nonZeros()) + owned.count) / 2 +
                 ghosts.size());
  entries_.reserve(edges_.capacity());
  for_entries([&](Index row, Index column, std::array<double, 2> values) {
    edges_.push_back({node_of_row_[row], column < owned.first
                                             ? interior_ + index_in(ghosts, column)
                                             : node_of_row_[column - owned.first]});
    entries_.push_back(values);
  });
}

void Substructures::order_interface() {
  const std::vector<Node> position = inverted(order_cliques(borders_, interface_size_));
  for (std::vector<Node>& border : borders_) {
    for (Node& node : border) node = position[node];
  }
  std::ranges::sort(std::span(order_).subspan(interior_), {},
                    [&](Node node) { return borders_[rank_of(comm_)][node - interior_]; });
  // Eliminating the first node of a border fills the whole clique in.
  std::vector<Edge> stars;
  for (std::vector<Node>& border : borders_) {
    std::ranges::sort(border);
    for (const Node node : border) stars.push_back({node, border.front()});
  }
  shared_ = find_supernodes(stars, interface_size_, interface_size_);
  cost_.shared_bytes = 8 * static_cast<double>(shared_.values);
  for (const Panel& panel : shared_.panels) {
    cost_.flops += static_cast<double>(panel.columns) * panel.rows * panel.rows;
  }
}

void Substructures::prepare(int stride) {
  together(comm_, [&] {
    const std::vector<Node> position = inverted(std::exchange(order_, {}));
    for (Node& node : node_of_row_) node = position[node];
    for (Edge& edge : edges_) edge = {position[edge.row], position[edge.column]};
    own_ = find_supernodes(edges_, static_cast<Node>(position.size()), interior_);
    places_.reserve(edges_.size());
    for (const Edge edge : std::exchange(edges_, {})) places_.push_back(own_.place(edge));
  });
  if (interface_size_ > 0) exchange_.emplace(comm_, std::move(borders_), interface_size_, stride);
}

std::unique_ptr<Solver> Substructures::solver(double shift) const {
  return std::make_unique<Factor>(shared_from_this(), shift, true);
}

IndefiniteSolver Substructures::indefinite_solver(double shift) const {
  auto factor = std::make_unique<Factor>(shared_from_this(), shift, false);
  const Index negative = factor->negative_pivots();
  return {std::move(factor), negative};
}

Vector Substructures::inverse_diagonal(double shift) const {
  return Factor(shared_from_this(), shift, true).inverse_diagonal();
}

}  // namespace backcast
