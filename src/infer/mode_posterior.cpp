// On either side of the kink, the distance X from it has a density proportional to
// exp(-x^2 / 2 - a x) for x > 0, with a = pull - kink below and a = pull + kink above.
#include "backcast/infer/mode_posterior.hpp"

#include <cerf.h>

#include <boost/math/special_functions/erf.hpp>
#include <numbers>

namespace backcast {
namespace {

using std::numbers::sqrt2;

/// A kink so many standard deviations beyond the MAP has less than 1e-32 of the mass behind it.
constexpr double out_of_reach = 12;

/// From this a on, X is nearly exponential and Gaussian formulas would cancel.
constexpr double steep = 3;

/// The integral of that density: Mills' ratio.
double mass(double a) { return std::sqrt(std::numbers::pi / 2) * erfcx(a / sqrt2); }

/// E X^k for k = 0 to 4, from E X^(k+1) = k E X^(k-1) - a E X^k. For a steep side the recurrence
/// is stable only downwards, as a continued fraction.
std::array<double, 5> moments(double a) {
  std::array<double, 5> result{1};
  if (a < steep) {
    result[1] = 1 / mass(a) - a;
    for (int k = 1; k < 4; ++k) result[k + 1] = k * result[k - 1] - a * result[k];
    return result;
  }
  double ratio = 0;
  for (int k = 10 + static_cast<int>(200 / a); k > 0; --k) {
    ratio = k / (a + ratio);
    if (k <= 4) result[k] = ratio;
  }
  for (int k = 1; k <= 4; ++k) result[k] *= result[k - 1];
  return result;
}

/// The x that X exceeds with this probability.
double exceeded(double a, double probability) {
  if (a < steep) return -normal_quantile(probability * std::erfc(a / sqrt2) / 2) - a;
  // Newton's method on the logarithm of that probability, which is concave in x.
  const double whole = mass(a);
  double x = 0;
  for (int step = 0; step < 50; ++step) {
    const double tail = mass(a + x);
    const double change = tail * (std::log(tail / whole / probability) - x * (a + x / 2));
    x += change;
    if (std::abs(change) < 1e-9 * whole) break;
  }
  return x;
}

/// E exp(i t X).
std::complex<double> side_characteristic(double a, double t) {
  return std::complex(re_w_of_z(t / sqrt2, a / sqrt2), im_w_of_z(t / sqrt2, a / sqrt2)) /
         erfcx(a / sqrt2);
}

}  // namespace

double normal_quantile(double probability) {
  constexpr double below_one = 1 - std::numeric_limits<double>::epsilon() / 2;
  return -sqrt2 *
         boost::math::erfc_inv(
             2 * std::clamp(probability, std::numeric_limits<double>::min(), below_one),
             boost::math::policies::make_policy(boost::math::policies::promote_double<false>()));
}

double ModeLaw::signal_to_noise() const {
  return std::exp(std::log(prior_std / noise_std) - damping);
}

double ModeLaw::draw_noise(const Random& random, std::int64_t mode, std::int64_t draw) const {
  if (noise == FieldNoise::gaussian) return noise_std * random.normals(mode, draw)[0];
  const auto uniforms = random.uniforms(mode, draw);  // a difference of two exponentials
  return noise_std / sqrt2 * std::log(uniforms[0] / uniforms[1]);
}

ModePosterior::ModePosterior(const ModeLaw& law, double y)
    : scale_(std::copysign(law.prior_std, y)) {
  const double signal = law.signal_to_noise();
  if (law.noise == FieldNoise::gaussian) {
    const double reading = std::abs(y) / law.noise_std;
    std_ = 1 / std::hypot(1, signal);
    mean_ = map_ = signal * std_ * std_ * reading;
    potential_ = signal * map_ * (signal * map_ / 2 - reading);
    return;
  }
  pull_ = sqrt2 * signal;
  kink_ = y == 0 ? 0 : std::exp(std::log(std::abs(y) / law.prior_std) + law.damping);
  mean_ = map_ = std::min(kink_, pull_);
  potential_ = -pull_ * map_;
  if (kink_ - pull_ < out_of_reach) weigh_both_sides();
}

void ModePosterior::weigh_both_sides() {
  const double lower_mass = mass(pull_ - kink_);
  const double upper_mass = mass(pull_ + kink_);
  below_ = lower_mass / (lower_mass + upper_mass);
  above_ = upper_mass / (lower_mass + upper_mass);
  const std::array<double, 5> lower = moments(pull_ - kink_);
  const std::array<double, 5> upper = moments(pull_ + kink_);
  const auto moment = [&](int k) {
    return above_ * upper[k] + (k % 2 == 0 ? below_ : -below_) * lower[k];
  };
  offset_ = moment(1);
  mean_ = kink_ + offset_;
  const double square = offset_ * offset_;
  const double variance = moment(2) - square;
  std_ = std::sqrt(variance);
  if (!std::isnormal(variance * variance)) return;
  skewness_ = (moment(3) - offset_ * (3 * moment(2) - 2 * square)) / (variance * std_);
  excess_kurtosis_ = (moment(4) - 4 * offset_ * moment(3) + square * (6 * moment(2) - 3 * square)) /
                         (variance * variance) -
                     3;
}

double ModePosterior::quantile(double probability) const {
  if (above_ == 0) return mean() + std() * normal_quantile(probability);
  const double lower_tail = scale_ > 0 ? probability : 1 - probability;
  const double upper_tail = scale_ > 0 ? 1 - probability : probability;
  return scale_ * (upper_tail < above_ ? kink_ + exceeded(pull_ + kink_, upper_tail / above_)
                                       : kink_ - exceeded(pull_ - kink_, lower_tail / below_));
}

std::complex<double> ModePosterior::characteristic(double t) const {
  const double s = scale_ * t;
  if (above_ == 0) return std::exp(-s * std_ * s * std_ / 2);
  return std::polar(1.0, -s * offset_) * (above_ * side_characteristic(pull_ + kink_, s) +
                                          below_ * side_characteristic(pull_ - kink_, -s));
}

}  // namespace backcast
