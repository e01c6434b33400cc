#include "backcast/infer/robust_mode.hpp"

#include <cblas.h>

#include "backcast/linalg/row_stream.hpp"
#include "backcast/petsc/error.hpp"
#include "backcast/petsc/ledger.hpp"

namespace backcast {
namespace {

using Array = Eigen::ArrayXd;

constexpr Index readings_at_once = 512;
constexpr double safe_precision = 1e11;  // beside which the identity survives rounding
constexpr int most_iterations = 200;
constexpr int idle_iterations = 8;  // iterations without a smaller gap

// The residual is over - under, with both parts positive. Their multipliers are
// over_slack = rate - pulls and under_slack = rate + pulls, kept apart so that neither cancels.
struct Iterate {
  Vector state;
  Array over;
  Array under;
  Array over_slack;
  Array under_slack;

  [[nodiscard]] Vector pulls() const { return (under_slack - over_slack) / 2; }

  [[nodiscard]] double complementarity() const {
    return (over * over_slack + under * under_slack).mean() / 2;
  }

  [[nodiscard]] Iterate moved(const Iterate& step, double length) const {
    return {state + length * step.state, over + length * step.over, under + length * step.under,
            over_slack + length * step.over_slack, under_slack + length * step.under_slack};
  }

  // How much of the step keeps everything positive.
  [[nodiscard]] double room(const Iterate& step) const {
    return 1 / std::max({1.0, (-step.over / over).maxCoeff(), (-step.under / under).maxCoeff(),
                         (-step.over_slack / over_slack).maxCoeff(),
                         (-step.under_slack / under_slack).maxCoeff()});
  }
};

// Mehrotra's predictor and corrector. imbalance is forward^T pulls - state.
Iterate advance(const Regression& regression, const Iterate& at, const Array& residual,
                const Vector& imbalance) {
  const Array weights = (at.over / at.over_slack + at.under / at.under_slack).inverse();
  const Matrix root = regression.precision_root(weights);
  // The Newton step that takes the products with the slacks to these values.
  const auto newton = [&](const Array& over_aim, const Array& under_aim) -> Iterate {
    const Array misfit = residual - over_aim / at.over_slack + under_aim / at.under_slack;
    Vector state = imbalance + product_tn(regression.forward, Vector(weights * misfit));
    root.transpose().triangularView<Eigen::Lower>().solveInPlace(state);
    root.triangularView<Eigen::Upper>().solveInPlace(state);
    const Array pulls = weights * (misfit - product(regression.forward, state).array());
    return {state, (over_aim + at.over * pulls) / at.over_slack - at.over,
            (under_aim - at.under * pulls) / at.under_slack - at.under, -pulls, pulls};
  };
  const Array zero = Array::Zero(residual.size());
  const Iterate guess = newton(zero, zero);
  const double now = at.complementarity();
  const double aim = now * std::pow(at.moved(guess, at.room(guess)).complementarity() / now, 3);
  const Iterate step =
      newton(aim - guess.over * guess.over_slack, aim - guess.under * guess.under_slack);
  return at.moved(step, 0.995 * at.room(step));
}

// The mode is forward^T pulls, which bounds what it can predict. A reading beyond that bound
// pulls the same wherever it lies, so an overflow code need not swamp the arithmetic.
Array within_reach(const Regression& regression) {
  const Array lengths = regression.forward.rowwise().norm();
  const Array reach = 1 + laplace_rate * lengths.sum() * lengths;
  return regression.data.array().min(reach).max(-reach);
}

}  // namespace

Matrix precision_factor(const MatrixView& rows, const Vector& scales) {
  const auto width = static_cast<int>(rows.cols());
  Matrix precision = Matrix::Identity(width, width);
  Matrix scaled(readings_at_once, width);
  for (Index first = 0; first < rows.rows(); first += readings_at_once) {
    const Index count = std::min(readings_at_once, rows.rows() - first);
    scaled.topRows(count) =
        scales.segment(first, count).asDiagonal() * rows.middleRows(first, count);
    cblas_dsyrk(CblasColMajor, CblasLower, CblasTrans, width, static_cast<int>(count), 1,
                scaled.data(), readings_at_once, 1, precision.data(), width);
  }
  return cholesky(std::move(precision));
}

// Squaring is several times faster than QR, which only the heaviest rows need.
Matrix Regression::precision_root(const Vector& weights) const {
  Vector scales = weights.cwiseSqrt();
  Array loads = Array::Zero(scales.size());
  for (const auto& column : forward.colwise()) loads += weights.array() * column.array().square();
  RowStream rows(forward.cols());
  for (Index i = 0; i < scales.size(); ++i) {
    if (loads[i] * static_cast<double>(scales.size()) > safe_precision)
      rows.add(std::exchange(scales[i], 0) * forward.row(i));
  }
  rows.add(precision_factor(forward, scales).transpose());
  return rows.finish();
}

Vector Regression::energies(const Matrix& states) const {
  Vector result(forward.rows());
  for (Index first = 0; first < forward.rows(); first += readings_at_once) {
    const Index count = std::min(readings_at_once, forward.rows() - first);
    result.segment(first, count) =
        product(forward.middleRows(first, count), states).rowwise().squaredNorm();
  }
  return result;
}

RobustMode robust_mode(const Regression& regression, double tolerance) {
  const Matrix& forward = regression.forward;
  if (forward.size() == 0) {
    return {Vector::Zero(forward.cols()), laplace_rate * regression.data.cwiseSign()};
  }
  const Array data = within_reach(regression);
  const double margin = 1 + data.abs().mean();
  const Array slack = Array::Constant(data.size(), laplace_rate);
  Iterate at{Vector::Zero(forward.cols()), data.max(0) + margin, margin - data.min(0), slack,
             slack};
  RobustMode best{.gap = INFINITY};
  double rounding = 0;
  const double enough = tolerance * tolerance / 2;
  for (int iteration = 0; iteration < most_iterations; ++iteration) {
    const Array fitted = product(forward, at.state);
    const Array residual = data - fitted;
    const Vector imbalance = product_tn(forward, at.pulls()) - at.state;
    // The primal objective less the dual, as a sum of terms that are not negative.
    const double gap = (residual.max(0) * at.over_slack - residual.min(0) * at.under_slack).sum() +
                       imbalance.squaredNorm() / 2;
    if (gap < best.gap) {
      best = {at.state, at.pulls(), gap, iteration};
      rounding = 8 * std::numeric_limits<double>::epsilon() * (1 + fitted.abs()).sum();
    }
    const bool stalled = best.gap < 1 && iteration >= best.iterations + idle_iterations;
    if (best.gap <= 0.01 * std::max(enough, rounding) || stalled || !std::isfinite(gap)) break;
    progress(fmt::format("most probable state: duality gap {:.1e}", gap));
    at = advance(regression, at, residual, imbalance);
  }
  if (!(best.gap <= std::max(enough, rounding))) {
    throw ComputeError(
        "the most probable state was found to a duality gap of {:.1e} only; loosen -tol to {:.1e}",
        best.gap, 2 * std::sqrt(best.gap));
  }
  return best;
}

}  // namespace backcast
