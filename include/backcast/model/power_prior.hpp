#pragma once

#include "backcast/model/diffusion.hpp"
#include "backcast/model/inverse_power.hpp"
#include "backcast/model/prior.hpp"

namespace backcast {

/// Gamma = scale^2 (M^-1 K)^-exponent M^-1, which is r^2 A^-tau for nodal values.
class PowerPrior final : public Prior {
 public:
  PowerPrior(const Diffusion& diffusion, double scale, double exponent);

  [[nodiscard]] Mat metric() const override { return metric_; }
  [[nodiscard]] Block root(const BlockView& white) const override;
  [[nodiscard]] Block root_transpose(const BlockView& dual) const override { return root(dual); }
  [[nodiscard]] Block apply(const BlockView& dual) const override;
  [[nodiscard]] Block white_noise(const Random& random, Share draws) const override;
  [[nodiscard]] std::optional<Variance> variance(double tolerance) const override;
  [[nodiscard]] std::function<double(double)> modal_variance() const override;

 private:
  InversePower power_;
  double scale_;
  double exponent_;
  double root_exponent_;
  double diffusivity_;
  std::optional<double> decay_;
  OwnedMat metric_;
  NoiseSource noise_;
};

/// Refuses an exponent for which the pointwise variance grows without bound under refinement.
void require_trace_class(double exponent, int dimension);

}  // namespace backcast
