#include "backcast/infer/field_model.hpp"

#include "backcast/model/power_prior.hpp"

namespace backcast {

FieldModel::FieldModel(const HeatModel& heat, const FieldParameters& parameters)
    : heat_(&heat), parameters_(parameters) {
  if (!heat.diffusion.decay) {
    throw InputError(
        "a whole field is inferred mode by mode, which a flow would mix; leave out "
        "-velocity, or give the readings as a sensor log");
  }
  if (heat.diffusion.singular) {
    throw InputError(
        "the noise and the prior of a whole field are powers of the diffusion "
        "operator, which needs a fixed or Robin boundary on every piece of the body");
  }
  const int dimension = heat.diffusion.dimension;
  require_trace_class(parameters.prior_exponent, dimension);
  if (!(parameters.noise_exponent > dimension / 2.0)) {
    throw InputError(
        "-noise_exponent {} gives no finite variance: it must exceed d/2 = {} in {} dimensions",
        parameters.noise_exponent, dimension / 2.0, dimension);
  }
}

ModeLaw FieldModel::mode(double eigenvalue) const {
  const Diffusion& diffusion = heat_->diffusion;
  const ModeLaw law{
      .damping = parameters_.time * (diffusion.diffusivity * eigenvalue + *diffusion.decay),
      .prior_std = parameters_.prior_scale * std::pow(eigenvalue, -parameters_.prior_exponent / 2),
      .noise_std = parameters_.noise_scale * std::pow(eigenvalue, -parameters_.noise_exponent / 2),
      .noise = parameters_.noise};
  if (!std::isnormal(law.prior_std * law.prior_std) ||
      !std::isnormal(law.noise_std * law.noise_std)) {
    throw InputError(
        "the variances of the mode with eigenvalue {:g} are beyond double precision; "
        "check the scales and exponents of the prior and the noise",
        eigenvalue);
  }
  return law;
}

double FieldModel::norm(const Vector& field) const {
  const Block column = field;
  return std::sqrt(inner(comm(), column, multiply(heat_->diffusion.mass, column))(0, 0));
}

double FieldModel::envelope(double power, double eigenvalue) const {
  if (std::isinf(eigenvalue)) return 0;
  const double rate = parameters_.time * heat_->diffusion.diffusivity;
  const double peak = std::max(eigenvalue, power / rate);
  return std::exp(power * std::log(peak) - rate * peak -
                  parameters_.time * *heat_->diffusion.decay);
}

// With s the signal-to-noise ratio of a mode, Laplacian noise moves its mean, its MAP and its
// standard deviation by at most sqrt(2) s prior standard deviations, whatever the data. Gaussian
// noise moves the mean by at most s |y| / noise_std, and the standard deviation by s^2 / 2.
double FieldModel::neglected(double eigenvalue, double data_norm) const {
  const auto& [time, noise, b, beta, r, tau] = parameters_;
  const double signal = r / b * envelope((beta - tau) / 2, eigenvalue);
  if (noise == FieldNoise::laplace) return signal * std::sqrt(2.0 * heat_->space->unknowns().total);
  return std::max(signal * signal / 2,
                  r / b * envelope(beta - tau / 2, eigenvalue) * data_norm / b);
}

Vector FieldModel::simulate(Eigenbasis& basis, const Vector& state, std::uint64_t seed,
                            double tolerance) const {
  const Vector start = state - heat_->system.rest;
  // The root of the unknowns takes in every mode that an inference with this tolerance will read.
  const double size = norm(start) / parameters_.noise_scale * std::sqrt(basis.unknowns());
  const Index count = modes_within(
      basis, [&](double alpha) { return size * envelope(parameters_.noise_exponent / 2, alpha); },
      tolerance);
  const Random random{seed, Purpose::noise};
  Matrix weights = basis.coefficients(Block(start)).topRows(count);
  for (Index k = 0; k < count; ++k) {
    const ModeLaw law = mode(basis.values()[k]);
    weights(k, 0) = std::exp(-law.damping) * weights(k, 0) + law.draw_noise(random, k, 0);
  }
  const PowerPrior noise(heat_->diffusion, parameters_.noise_scale, parameters_.noise_exponent);
  return heat_->system.rest +
         with_modes(basis, noise.draw({~seed, Purpose::noise}, {0, 1}), weights);
}

Index modes_within(Eigenbasis& basis, const std::function<double(double)>& bound,
                   double tolerance) {
  double low = std::numeric_limits<double>::min();
  double high = std::numeric_limits<double>::max();
  while (high > low * (1 + 1e-6)) {
    const double middle = std::sqrt(low) * std::sqrt(high);
    (bound(middle) <= tolerance ? high : low) = middle;
  }
  basis.extend_to(high);
  basis.extend(1);
  return basis.whole_clusters(std::max<Index>(basis.count_below(high), 1));
}

Block with_modes(const Eigenbasis& basis, const BlockView& fields, const Matrix& weights) {
  return fields + basis.combine(weights - basis.coefficients(fields).topRows(weights.rows()));
}

}  // namespace backcast
