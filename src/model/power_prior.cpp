#include "backcast/model/power_prior.hpp"

#include <cmath>

namespace backcast {

PowerPrior::PowerPrior(const Diffusion& diffusion, double scale, double exponent)
    : power_(diffusion.stiffness, diffusion.mass),
      scale_(scale),
      exponent_(exponent),
      diffusivity_(diffusion.diffusivity),
      decay_(diffusion.decay) {
  if (diffusion.singular) {
    throw InputError(
        "the power prior needs a fixed or Robin boundary on every piece of the body; for an "
        "insulated one use -prior_type matern");
  }
  // With K in the middle, an odd exponent splits into two whole ones.
  const bool odd = std::fmod(exponent, 2) == 1 && diffusion.stiffness_noise;
  root_exponent_ = (odd ? exponent + 1 : exponent) / 2;
  metric_ = OwnedMat::share(odd ? diffusion.stiffness : diffusion.mass);
  noise_ = odd ? diffusion.stiffness_noise : diffusion.mass_noise;
}

Block PowerPrior::root(const BlockView& white) const {
  return scale_ * power_.apply(root_exponent_, white);
}

Block PowerPrior::apply(const BlockView& dual) const {
  return scale_ * scale_ * power_.apply(exponent_, dual);
}

Block PowerPrior::white_noise(const Random& random, Share draws) const {
  return noise_(random, draws);
}

std::optional<Variance> PowerPrior::variance(double tolerance) const {
  std::optional<Variance> result = power_.diagonal(exponent_, tolerance);
  if (result) result->values *= scale_ * scale_;
  return result;
}

std::function<double(double)> PowerPrior::modal_variance() const {
  if (!decay_) return {};
  return [scale = scale_, exponent = exponent_, diffusivity = diffusivity_,
          decay = *decay_](double rate) {
    return scale * scale * std::pow((rate - decay) / diffusivity, -exponent);
  };
}

void require_trace_class(double exponent, int dimension) {
  if (!(exponent > dimension / 2.0)) {
    throw InputError(
        "-prior_exponent {} gives no finite variance: it must exceed d/2 = {} in {} dimensions",
        exponent, dimension / 2.0, dimension);
  }
}

}  // namespace backcast
