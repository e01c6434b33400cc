#pragma once

#include <optional>

#include "backcast/linalg/memory.hpp"
#include "backcast/linalg/solver.hpp"
#include "backcast/linalg/sparse.hpp"
#include "column_exchange.hpp"

namespace backcast {

/// The Cholesky factorisation of K + s M by substructuring. The unknowns that a higher rank is
/// coupled to form the interface. Each rank orders and eliminates its other unknowns by itself,
/// which leaves a dense Schur complement on its border. The sum of these is factorised on every
/// rank that has room, and those ranks share the columns of a block. All calls are collective.
class Substructures : public std::enable_shared_from_this<Substructures> {
 public:
  /// Orders the unknowns, which tells the cost. Reads the lower triangles alone.
  Substructures(Mat k, Mat m);

  struct Cost {
    double own_bytes = 0;     ///< the most on any rank
    double shared_bytes = 0;  ///< more, on a rank that holds the interface's factor
    double whole_bytes = 0;   ///< roughly, for the whole factor on one rank
    double flops = 0;         ///< on the busiest rank
    bool compact = true;      ///< false if the partition has long borders and should not be used
  };
  [[nodiscard]] const Cost& cost() const { return cost_; }

  /// Completes the analysis of a compact partition. Every stride-th rank holds the interface.
  void prepare(int stride);

  [[nodiscard]] std::unique_ptr<Solver> solver(double shift) const;
  [[nodiscard]] IndefiniteSolver indefinite_solver(double shift) const;

  /// This rank's rows of diag (K + shift M)^-1.
  [[nodiscard]] Vector inverse_diagonal(double shift) const;

 private:
  class Factor;

  void read_entries(Mat k, Mat m);
  void order_interface();

  OwnedMat owner_;  // keeps the communicator alive
  MPI_Comm comm_;
  Cost cost_;
  Index unknowns_;

  // This rank's nodes: its interior, then its border in the order of the interface.
  Node interior_ = 0;
  std::vector<Node> order_;
  std::vector<Node> node_of_row_;
  std::vector<Edge> edges_;
  std::vector<Index> places_;  // of the edges in the factor
  std::vector<std::array<double, 2>> entries_;
  Supernodes own_;

  std::vector<std::vector<Node>> borders_;  // of each rank, in the interface
  Node interface_size_ = 0;
  Supernodes shared_;
  std::optional<ColumnExchange> exchange_;

  mutable Buffer own_work_;
  mutable Buffer shared_work_;
};

}  // namespace backcast
