#include "backcast/infer/posterior.hpp"

namespace backcast {

Vector Posterior::shrinkage() const {
  return values.array().square() / (1 + values.array().square());
}

Matrix Posterior::spread(const Matrix& white) const {
  const Vector lost = 1 - (1 + values.array().square()).rsqrt();
  return white - product(directions, lost.asDiagonal() * product_tn(directions, white));
}

double Posterior::distance(const Vector& change) const {
  return std::hypot(change.norm(), (values.asDiagonal() * product_tn(directions, change)).norm());
}

Posterior bayes(const Information& information, const Svd& signal, Index rank) {
  rank = std::min(rank, count_above(signal.values, 1e-100));
  const auto tau = signal.values.head(rank).array();
  const auto left = signal.left.leftCols(rank);
  const Vector gain = tau / (1 + tau.square());
  return {.mean = product(signal.right.leftCols(rank),
                          gain.asDiagonal() * product_tn(left, information.data)),
          .values = tau,
          .directions = signal.right.leftCols(rank),
          .duals = product_tn(information.factor, left) * Vector(tau.inverse()).asDiagonal()};
}

Posterior reduced_bayes(const Information& information, const Matrix& test,
                        const Matrix& prior_root) {
  const Matrix r = triangular_factor(beside(information.factor, information.data));
  const auto factor = r.leftCols(test.cols());
  return bayes({product_nt(factor, test), r.rightCols(1)},
               svd(product(factor, product_tn(test, prior_root))), test.cols());
}

Vector spread_ratios(const Posterior& exact, const Posterior& other) {
  const Matrix spread =
      exact.spread(orthonormal_factor(beside(exact.directions, other.directions)));
  return singular_values(
      stack(spread, other.values.asDiagonal() * product_tn(other.directions, spread)));
}

}  // namespace backcast
