#include "backcast/linalg/rational.hpp"

#include <cmath>
#include <numbers>

#include "backcast/linalg/dense.hpp"

namespace backcast {
namespace {

constexpr int most_terms = 64;
constexpr int most_clustered_terms = 16;
constexpr Index sample_count = 400;

// Chebyshev points around 0. Their best weights are those of a finite difference, and a whole
// power is a derivative of 1 / (x + s) in s.
Vector clustered_shifts(int count, double radius) {
  Vector shifts(count);
  for (int j = 0; j < count; ++j) {
    shifts[j] = radius * std::sin(std::numbers::pi * (2 * j + 1 - count) / (2 * count));
  }
  return shifts;
}

// Close to Zolotarev's poles for the square root, which serve other branch points as well.
Vector spread_shifts(int count, double range) {
  const double period = std::log(4 * std::sqrt(range));
  Vector shifts(count);
  for (int j = 0; j < count; ++j) {
    const int from_end = std::min(j, count - 1 - j);
    const double near_one = std::pow(std::sinh(period * (from_end + 0.5) / count), 2);
    shifts[j] = from_end == j ? near_one : range / near_one;
  }
  return shifts;
}

// Least squares, in which large weights are penalised by the rounding that they would amplify.
RationalPower fit_weights(const Vector& shifts, double exponent, double range, double rounding) {
  const Index count = shifts.size();
  Matrix system = Matrix::Zero(sample_count + count, count + 1);
  for (Index i = 0; i < sample_count; ++i) {
    const double angle = std::numbers::pi * static_cast<double>(i) / (sample_count - 1);
    const double x = std::pow(range, (1 - std::cos(angle)) / 2);
    const double importance = std::min({std::pow(x, exponent), x * x, 1e3 * x});
    system.row(i).head(count) = importance / (x + shifts.array());
    system(i, count) = importance * std::pow(x, -exponent);
  }
  const Vector noise = rounding / (1 + shifts.array());
  system.bottomLeftCorner(count, count) = (std::sqrt(sample_count) * noise).asDiagonal();
  const Matrix r = triangular_factor(system);
  const Vector weights = solve(r.topLeftCorner(count, count), r.topRightCorner(count, 1));
  const Vector misfit = product(system.topLeftCorner(sample_count, count), weights) -
                        system.topRightCorner(sample_count, 1);
  RationalPower fit{.error = misfit.cwiseAbs().maxCoeff() + noise.cwiseProduct(weights).norm()};
  for (Index j = 0; j < count; ++j) fit.terms.push_back({shifts[j], weights[j]});
  return fit;
}

}  // namespace

RationalPower fit_inverse_power(double exponent, double range, double tolerance, double rounding) {
  RationalPower best{.error = INFINITY};
  const auto consider = [&](const Vector& shifts) {
    RationalPower fit = fit_weights(shifts, exponent, range, rounding);
    if (fit.error < best.error) best = std::move(fit);
  };
  for (int count = 1; count <= most_terms && best.error > tolerance; ++count) {
    consider(spread_shifts(count, range));
    // A high power has died out long before the end of the range, and poles nearer to its start
    // need smaller weights.
    if (exponent > 2) consider(spread_shifts(count, std::pow(range, 2 / exponent)).array() - 0.5);
    if (exponent != std::round(exponent) || count > most_clustered_terms) continue;
    for (int halvings = 0; halvings < 16; ++halvings) {
      consider(clustered_shifts(count, std::ldexp(0.6, -halvings)));
    }
  }
  return best;
}

}  // namespace backcast
