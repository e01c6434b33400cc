#include <numeric>

#include "routes.hpp"

namespace backcast {
namespace {

constexpr double cluster_gap = 1e-8;  // relative

/// A projection is negligible below this share of its polynomial's norm. Errors in the
/// eigenvectors are magnified by as much in the result.
constexpr double negligible = 1e-4;

constexpr int most_polynomials = 20000;

/// Products of Chebyshev polynomials on the bounding box, in the graded order 1, x, y, z, x^2, xy.
/// Each is a positive multiple of its monomial plus earlier ones, so Gram-Schmidt makes the same
/// of both, and they stay independent at any degree and any position of the body.
class Polynomials {
 public:
  Polynomials(MPI_Comm comm, const Block& coordinates) : angles_(coordinates) {
    constexpr double infinity = std::numeric_limits<double>::infinity();
    for (auto x : angles_.colwise()) {
      const double low = min_over(comm, x.size() > 0 ? x.minCoeff() : infinity);
      const double high = max_over(comm, x.size() > 0 ? x.maxCoeff() : -infinity);
      const double scale = high > low ? 2 / (high - low) : 0;
      x = (scale * (x.array() - low) - 1).min(1).acos();
    }
  }

  Block next(Index count) {
    Block values(angles_.rows(), count);
    for (Index j = 0; j < count; ++j) {
      while (static_cast<Index>(chebyshev_.size()) <= degrees_.sum()) {
        chebyshev_.emplace_back((static_cast<double>(chebyshev_.size()) * angles_).array().cos());
      }
      Vector product = chebyshev_[degrees_[0]].col(0);
      for (Index axis = 1; axis < degrees_.size(); ++axis) {
        product.array() *= chebyshev_[degrees_[axis]].col(axis).array();
      }
      values.col(j) = product;
      advance();
    }
    return values;
  }

 private:
  void advance() {
    const Index last = degrees_.size() - 1;
    const int carried = std::exchange(degrees_[last], 0);
    Index axis = last - 1;
    while (axis >= 0 && degrees_[axis] == 0) --axis;
    if (axis >= 0) --degrees_[axis];
    degrees_[axis + 1] = carried + 1;
  }

  Matrix angles_;
  std::vector<Matrix> chebyshev_;  // by degree, with a column per axis
  Eigen::VectorXi degrees_ = Eigen::VectorXi::Zero(angles_.cols());
};

struct Cluster {
  Index first;
  Matrix turn;  ///< its new vectors so far, in terms of the old

  [[nodiscard]] bool settled() const { return turn.cols() == turn.rows(); }

  void offer(Vector projection) {
    for (int pass = 0; pass < 2; ++pass) projection -= turn * (turn.transpose() * projection);
    if (settled() || !(projection.norm() > negligible)) return;
    turn.conservativeResize(Eigen::NoChange, turn.cols() + 1);
    turn.rightCols(1) = projection.normalized();
  }
};

}  // namespace

Index cluster_end(const Vector& values, Index member) {
  Index end = member + 1;
  while (end < values.size() && values[end] - values[end - 1] <= cluster_gap * values[end]) ++end;
  return end;
}

Eigenpairs sorted(const Eigenpairs& pairs) {
  std::vector<Index> order(pairs.values.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](Index i) { return pairs.values[i]; });
  return {pairs.values(order), pairs.vectors(Eigen::all, order)};
}

Eigenpairs make_canonical(Eigenpairs modes, Mat m, const Block& coordinates) {
  const MPI_Comm comm = comm_of(m);
  const Index count = modes.values.size();
  std::vector<Cluster> clusters;
  for (Index first = 0; first < count; first = cluster_end(modes.values, first)) {
    clusters.push_back({first, Matrix(cluster_end(modes.values, first) - first, 0)});
  }
  Polynomials polynomials(comm, coordinates);
  for (Index used = 0; !std::ranges::all_of(clusters, &Cluster::settled); used += block_width) {
    if (used > most_polynomials) {
      throw ComputeError(
          "no function of position tells some modes apart; do parts of the mesh overlap?");
    }
    const Block functions = polynomials.next(block_width);
    const Block weighted = multiply(m, functions);
    Matrix projections =
        inner(comm, modes.vectors, weighted) *
        inner(comm, functions, weighted).diagonal().cwiseSqrt().cwiseInverse().asDiagonal();
    broadcast(comm, projections);
    for (Cluster& cluster : clusters) {
      for (const auto column :
           projections.middleRows(cluster.first, cluster.turn.rows()).colwise()) {
        cluster.offer(column);
      }
    }
  }
  Eigen::RowVectorXd signs = Eigen::RowVectorXd::Ones(count);
  for (const auto& [first, turn] : clusters) {
    if (turn.size() == 1) {
      signs[first] = turn(0, 0);
    } else {
      auto vectors = modes.vectors.middleCols(first, turn.rows());
      vectors = combine(vectors, turn);
    }
  }
  modes.vectors.array().rowwise() *= signs.array();
  return modes;
}

}  // namespace backcast
