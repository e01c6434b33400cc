#include "backcast/infer/field_posterior.hpp"

#include <numbers>

#include "backcast/petsc/ledger.hpp"

namespace backcast {
namespace {

using Array = Eigen::ArrayXd;

constexpr double coefficient_error = 1e-12;  // relative to the norm of the field
constexpr Index remainder_draws = 128;
const double sampling_error = 1 / std::sqrt(2.0 * remainder_draws);  // of a standard deviation

/// A weighted sum of the centred modes and of a Gaussian remainder, scaled to unit variance.
/// Its distribution function is the midpoint rule for Gil-Pelaez's inversion formula, which errs by
/// the mass further away than 2 pi / step.
class StandardSum {
 public:
  StandardSum(const std::vector<ModePosterior>& modes, const Vector& weights, double remainder) {
    for (int j = 0; j < most_terms && (j == 0 || std::abs(terms_.back()) > 1e-10); ++j) {
      const double t = (j + 0.5) * step;
      std::complex<double> value = std::exp(-remainder * t * t / 2);
      for (Index k = 0; k < weights.size(); ++k) value *= modes[k].characteristic(weights[k] * t);
      terms_.push_back(value / (j + 0.5) / std::numbers::pi);
    }
  }

  [[nodiscard]] double quantile(double probability) const {
    double low = -std::numbers::pi / step;
    double high = -low;
    while (high - low > 1e-10) {
      const double middle = (low + high) / 2;
      (distribution(middle) < probability ? low : high) = middle;
    }
    return low;
  }

 private:
  static constexpr double step = 0.15;
  static constexpr int most_terms = 4000;

  [[nodiscard]] double distribution(double x) const {
    double sum = 0.5;
    for (int j = 0; j < std::ssize(terms_); ++j) {
      sum -= (std::polar(1.0, -(j + 0.5) * step * x) * terms_[j]).imag();
    }
    return sum;
  }

  std::vector<std::complex<double>> terms_;
};

Array cornish_fisher(double z, const Array& skewness, const Array& excess_kurtosis) {
  return z + (z * z - 1) / 6 * skewness + z * (z * z - 3) / 24 * excess_kurtosis -
         z * (2 * z * z - 5) / 36 * skewness.square();
}

}  // namespace

FieldPosterior::FieldPosterior(const FieldModel& model, Eigenbasis& basis, const Vector& data,
                               Vector prior_mean, double tolerance, std::optional<Index> modes)
    : model_(model),
      basis_(basis),
      prior_(model.heat().diffusion, model.parameters().prior_scale,
             model.parameters().prior_exponent),
      prior_mean_(std::move(prior_mean)) {
  Block departures(data.size(), 2);
  departures << data - model.heat().system.rest, prior_mean_ - model.heat().system.rest;
  const double data_norm = model.norm(departures.col(0)) + model.norm(departures.col(1));
  const auto bound = [&](double eigenvalue) { return model.neglected(eigenvalue, data_norm); };
  if (modes) basis.extend(*modes);
  const Index count = modes ? basis.whole_clusters(*modes) : modes_within(basis, bound, tolerance);
  neglected_ = bound(count < basis.count() ? basis.values()[count] : basis.next_value());

  const Matrix weights = basis.coefficients(departures);
  readings_.resize(count);
  double misfit = 0;
  for (Index k = 0; k < count; ++k) {
    const ModeLaw law = model.mode(basis.values()[k]);
    readings_[k] = weights(k, 0) - std::exp(-law.damping) * weights(k, 1);
    modes_.emplace_back(law, readings_[k]);
    misfit += std::pow(readings_[k] / law.noise_std / std::hypot(1, law.signal_to_noise()), 2);
    if (law.noise_std < coefficient_error * data_norm) {
      note(
          "The noise of some modes is below the error of their eigenvectors, so their standard "
          "deviations are too small.");
    }
  }
  // Each term has the mean 1, and under either noise a variance of at most 5.
  if (misfit > 4.0 * static_cast<double>(count) + 50) {
    note(
        fmt::format("The field is {:.2g} times as large, mode by mode, as the prior and the noise "
                    "predict; check -time, -noise_scale and -prior_scale.",
                    std::sqrt(misfit / static_cast<double>(count))));
  }
}

Vector FieldPosterior::each(double (ModePosterior::*property)() const) const {
  Vector values(modes_.size());
  std::ranges::transform(modes_, values.begin(), property);
  return values;
}

Vector FieldPosterior::field(const Vector& weights) const {
  return prior_mean_ + basis_.combine(weights);
}

Block FieldPosterior::draw(const Random& random, Share draws) const {
  constexpr std::int64_t own_stream = -1;  // a part of the counter that the prior does not use
  Matrix weights(modes_.size(), draws.count);
  for (Index j = 0; j < draws.count; ++j) {
    for (Index k = 0; k < weights.rows(); ++k) {
      weights(k, j) = modes_[k].quantile(random.uniforms(k, draws.first + j, own_stream)[0]);
    }
  }
  return with_modes(basis_, prior_.draw(random, draws), weights).colwise() + prior_mean_;
}

Vector FieldPosterior::sampled_remainder() const {
  Vector sum = Vector::Zero(prior_mean_.size());
  const Matrix none = Matrix::Zero(std::ssize(modes_), block_width);
  for (Index first = 0; first < remainder_draws; first += block_width) {
    sum += with_modes(basis_, prior_.draw({}, {first, block_width}), none).rowwise().squaredNorm();
  }
  return sum / remainder_draws;
}

FieldSpread FieldPosterior::spread(double level, double tolerance) const {
  const Phase phase("variance");
  const Index count = std::ssize(modes_);
  const Array stds = each(&ModePosterior::std);
  const Vector prior_variances = basis_.values().head(count).unaryExpr(
      [&](double alpha) { return std::pow(model_.mode(alpha).prior_std, 2); });
  const Vector skewness = each(&ModePosterior::skewness);
  const Vector kurtosis = each(&ModePosterior::excess_kurtosis);

  // Cumulants add up over the modes.
  Vector before = Vector::Zero(prior_mean_.size());
  Vector second = before;
  Vector third = before;
  Vector fourth = before;
  for (Index first = 0; first < count; first += block_width) {
    const Index width = std::min(block_width, count - first);
    Block parts = basis_.vectors().middle(first, width);
    before += parts.cwiseAbs2() * prior_variances.segment(first, width);
    parts.array().rowwise() *= stds.segment(first, width).transpose();
    second += parts.rowwise().squaredNorm();
    third += parts.array().cube().matrix() * skewness.segment(first, width);
    fourth += parts.cwiseAbs2().cwiseAbs2() * kurtosis.segment(first, width);
  }

  // The other modes hold what is left of the prior's variance. That difference cancels.
  FieldSpread result;
  Vector remainder = Vector::Zero(before.size());
  if (count < basis_.unknowns()) {
    const double share_left =
        (stds.square().sum() + prior_variances[count - 1]) / prior_variances.sum();
    const std::optional<Variance> prior = prior_.variance(tolerance * std::min(share_left, 1.0));
    if (prior) {
      remainder = (prior->values - before).cwiseMax(0);
      const Vector magnification = prior->values.cwiseQuotient(second + remainder);
      result.accuracy = prior->relative_error / 2 *
                        max_over(model_.comm(), magnification.lpNorm<Eigen::Infinity>());
    }
    if (!prior || !(result.accuracy < sampling_error)) {
      remainder = sampled_remainder();
      result.std_error = sampling_error * remainder.cwiseQuotient((second + remainder).cwiseSqrt());
      result.accuracy = sampling_error;
    }
  }
  result.std = (second + remainder).cwiseSqrt();
  const Array std = result.std;
  const Vector centre = mean();
  const auto end = [&](double z) -> Vector {
    return centre.array() + std * cornish_fisher(z, third.array() / std.cube(),
                                                 fourth.array() / std.square().square());
  };
  const double z = normal_quantile((1 - level) / 2);
  result.lower = end(z);
  result.upper = end(-z);
  return result;
}

FieldSpread FieldPosterior::spread_at(const Functionals& probes, double level) const {
  const MPI_Comm comm = model_.comm();
  const Matrix weights = basis_.vectors().at(probes).leftCols(std::ssize(modes_));
  // Projecting the modes out of the functionals first leaves nothing to cancel.
  Vector remainder(probes.count());
  for (Index first = 0; first < probes.count(); first += block_width) {
    const Index width = std::min(block_width, probes.count() - first);
    const Block rest = probes.columns(first, width) -
                       multiply(model_.heat().diffusion.mass,
                                basis_.combine(weights.middleRows(first, width).transpose()));
    remainder.segment(first, width) = inner(comm, rest, prior_.apply(rest)).diagonal().cwiseMax(0);
  }
  const Vector std =
      (weights.cwiseAbs2() * each(&ModePosterior::std).cwiseAbs2() + remainder).cwiseSqrt();

  Matrix ends = Matrix::Zero(probes.count(), 2);
  const Share mine = even_share(comm, probes.count());
  for (Index p = mine.first; p < mine.first + mine.count; ++p) {
    if (std[p] == 0) continue;  // on a fixed boundary
    const StandardSum sum(modes_, weights.row(p) / std[p], remainder[p] / (std[p] * std[p]));
    ends.row(p) << std[p] * sum.quantile((1 - level) / 2), std[p] * sum.quantile((1 + level) / 2);
  }
  sum_in_place(comm, ends);
  ends.colwise() += probes.offset + probes.apply(comm, Block(mean()));
  return {std, ends.col(0), ends.col(1)};
}

}  // namespace backcast
