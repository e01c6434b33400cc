#pragma once

#include "backcast/model/prior.hpp"

namespace backcast {

/// Gamma = L L^T for a dense L of any number of columns, so T = L and N is the identity.
class FactorPrior : public Prior {
 public:
  /// From this rank's rows of L. Collective.
  FactorPrior(MPI_Comm comm, Block factor);

  [[nodiscard]] const Block& factor() const { return factor_; }

  [[nodiscard]] Mat metric() const override { return identity_; }
  [[nodiscard]] Block root(const BlockView& white) const override;
  [[nodiscard]] Block root_transpose(const BlockView& dual) const override;
  [[nodiscard]] Block white_noise(const Random& random, Share draws) const override;
  [[nodiscard]] std::optional<Variance> variance(double tolerance) const override;

 private:
  Block factor_;
  OwnedMat identity_;
};

}  // namespace backcast
