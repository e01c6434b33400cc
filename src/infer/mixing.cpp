#include "backcast/infer/mixing.hpp"

#include <algorithm>
#include <cmath>

namespace backcast {
namespace {

// Of one quantity, with a column per half of a chain.
Mixing scalar_mixing(Matrix halves) {
  const Index length = halves.rows();
  const Eigen::RowVectorXd means = halves.colwise().mean();
  halves.rowwise() -= means;
  const auto count = static_cast<double>(halves.size());
  const auto autocovariance = [&](Index lag) {
    return halves.topRows(length - lag).cwiseProduct(halves.bottomRows(length - lag)).sum() / count;
  };
  const double within = halves.squaredNorm() / (count - static_cast<double>(means.size()));
  const double between =
      (means.array() - means.mean()).square().sum() / static_cast<double>(means.size() - 1);
  const double variance = autocovariance(0) + between;
  if (!(within > 0)) return {INFINITY, 0};

  // Geyer's rule: pairs of autocorrelations count for as long as they are positive and falling.
  double time = -1;
  double pair = INFINITY;
  for (Index lag = 0; lag + 1 < length; lag += 2) {
    pair = std::min(pair, (2 * between + autocovariance(lag) + autocovariance(lag + 1)) / variance);
    if (pair <= 0) break;
    time += 2 * pair;
  }
  return {std::sqrt(variance / within), count / std::max(time, 1.0)};
}

}  // namespace

Mixing mixing_of(const Matrix& draws, Index chains) {
  Mixing worst;
  for (Index row = 0; row < draws.rows(); ++row) {
    const Matrix halves = draws.row(row).reshaped(Eigen::AutoSize, 2 * chains);
    for (const Mixing& one :
         {scalar_mixing(halves), scalar_mixing((halves.array() - halves.mean()).abs())}) {
      worst = {std::max(worst.r_hat, one.r_hat),
               std::min(worst.effective_samples, one.effective_samples)};
    }
  }
  return worst;
}

}  // namespace backcast
