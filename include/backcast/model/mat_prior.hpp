#pragma once

#include <memory>

#include "backcast/model/prior.hpp"

namespace backcast {

/// Gamma = L L^T for any Mat L, such as a sparse one or a shell. FactorPrior is faster for a dense
/// L.
class MatPrior final : public Prior {
 public:
  /// The variance is this rank's rows of diag Gamma, if they are known. Collective.
  MatPrior(Mat factor, std::optional<Vector> variance);

  [[nodiscard]] Mat metric() const override { return identity_; }
  [[nodiscard]] Block root(const BlockView& white) const override;
  [[nodiscard]] Block root_transpose(const BlockView& dual) const override;
  [[nodiscard]] Block white_noise(const Random& random, Share draws) const override;
  [[nodiscard]] std::optional<Variance> variance(double tolerance) const override;

 private:
  OwnedMat factor_;
  OwnedMat identity_;
  std::optional<Vector> variance_;
};

/// From this rank's rows of a sparse L. Collective.
std::unique_ptr<Prior> sparse_factor_prior(MPI_Comm comm, const SparseRows& rows);

}  // namespace backcast
