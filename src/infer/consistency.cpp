#include "backcast/infer/consistency.hpp"

#include <numbers>

#include "backcast/petsc/ledger.hpp"

namespace backcast {
namespace {

FieldModel model_at(const HeatModel& heat, const ConsistencyPlan& plan, double constant,
                    double scale) {
  return {heat,
          {plan.time, FieldNoise::laplace, scale, plan.noise_exponent, std::sqrt(constant * scale),
           plan.prior_exponent}};
}

/// The modes at hand, and Weyl's law for the others.
double trace_of_power(const Eigenbasis& basis, Index count, double exponent, int dimension) {
  const double sum = basis.values().head(count).array().pow(-exponent).sum();
  if (count == basis.unknowns()) return sum;
  return sum + static_cast<double>(count) * std::pow(basis.values()[count - 1], -exponent) /
                   (2 * exponent / dimension - 1);
}

/// From the squared errors, with a row per noise scale and a column for each of this rank's draws.
Consistency::Errors summarise(MPI_Comm comm, const Matrix& squares, const ConsistencyPlan& plan) {
  const auto draws = static_cast<double>(plan.draws);
  Matrix means = squares.rowwise().sum() / draws;
  sum_in_place(comm, means);
  Matrix scatter = (squares.colwise() - means.col(0)).rowwise().squaredNorm();
  sum_in_place(comm, scatter);
  Vector x = Eigen::Map<const Vector>(plan.noise_scales.data(), means.size()).array().log();
  x.array() -= x.mean();
  return {means, (scatter / (draws * (draws - 1))).cwiseSqrt(),
          x.dot(Vector(means.array().log())) / x.squaredNorm()};
}

}  // namespace

Consistency study_consistency(const HeatModel& heat, Eigenbasis& basis,
                              const ConsistencyPlan& plan) {
  Consistency result{.modes = 0, .constant = plan.constant.value_or(1)};
  const double least_scale = std::ranges::min(plan.noise_scales);
  const double smoothness = plan.prior_exponent - plan.noise_exponent / 2;
  // The modes that matter depend on C, and the norm of w, taken over them, on those modes.
  Vector source;
  while (true) {
    const FieldModel sharpest = model_at(heat, plan, result.constant, least_scale);
    const Index needed = modes_within(
        basis, [&](double alpha) { return sharpest.neglected(alpha, 0); }, plan.tolerance);
    if (needed <= result.modes) break;
    result.modes = needed;
    const Eigen::ArrayXd norm_weights = basis.values().head(needed).array().pow(smoothness);
    if (plan.source) {
      source = basis.coefficients(Block(*plan.source)).topRows(needed);
    } else {
      source = std::sqrt(6) / std::numbers::pi /
               (norm_weights * Eigen::ArrayXd::LinSpaced(needed, 1, static_cast<double>(needed)));
    }
    result.source_norm = (norm_weights * source.array()).matrix().norm();
    if (result.source_norm == 0)
      throw InputError("-truth_source is zero in every mode that matters");
    result.constant = plan.constant.value_or(result.source_norm);
  }
  if (result.constant < result.source_norm) {
    throw InputError(
        "-prior_constant {} is too small: the theorem needs C >= {:.6g}, the norm of w in H^(2 tau "
        "- beta)",
        result.constant, result.source_norm);
  }

  const Phase phase("sampling");
  const MPI_Comm comm = heat.space->comm();
  const Index levels = std::ssize(plan.noise_scales);
  const Share mine = even_share(comm, plan.draws);
  const Random random{plan.seed, Purpose::noise};
  Matrix map_squares = Matrix::Zero(levels, mine.count);
  Matrix mean_squares = map_squares;
  for (Index level = 0; level < levels; ++level) {
    const FieldModel model = model_at(heat, plan, result.constant, plan.noise_scales[level]);
    for (Index k = 0; k < result.modes; ++k) {
      const ModeLaw law = model.mode(basis.values()[k]);
      const double gain = std::exp(-law.damping);
      const double truth = gain * source[k];
      for (Index j = 0; j < mine.count; ++j) {
        const ModePosterior posterior(
            law, gain * truth + law.draw_noise(random, k, level * plan.draws + mine.first + j));
        map_squares(level, j) += std::pow(posterior.map() - truth, 2);
        mean_squares(level, j) += std::pow(posterior.mean() - truth, 2);
      }
    }
  }
  result.map = summarise(comm, map_squares, plan);
  result.mean = summarise(comm, mean_squares, plan);
  result.trace = trace_of_power(basis, result.modes, plan.prior_exponent, heat.diffusion.dimension);
  result.bound = 2 * result.constant * result.trace *
                 Eigen::Map<const Vector>(plan.noise_scales.data(), levels);
  return result;
}

}  // namespace backcast
