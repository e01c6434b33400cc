#pragma once

#include <array>
#include <complex>

#include "backcast/linalg/random.hpp"

// One mode of a field that is seen whole: y = exp(-damping) u + noise, with u ~ N(0, prior_std^2).
namespace backcast {

enum class FieldNoise { gaussian, laplace };

struct ModeLaw {
  double damping;
  double prior_std;
  double noise_std;
  FieldNoise noise;

  [[nodiscard]] double signal_to_noise() const;

  /// The noise of this mode in one experiment.
  [[nodiscard]] double draw_noise(const Random& random, std::int64_t mode, std::int64_t draw) const;
};

/// The law of u given y, in closed form and without overflow for any damping.
///
/// Under Laplacian noise z = u / prior_std has a density proportional to
/// exp(-z^2 / 2 - pull |z - kink|): two truncated Gaussians that meet at the kink.
class ModePosterior {
 public:
  ModePosterior(const ModeLaw& law, double y);

  [[nodiscard]] double map() const { return scale_ * map_; }
  [[nodiscard]] double mean() const { return scale_ * mean_; }
  [[nodiscard]] double std() const { return std::abs(scale_) * std_; }
  [[nodiscard]] double skewness() const { return scale_ < 0 ? -skewness_ : skewness_; }
  [[nodiscard]] double excess_kurtosis() const { return excess_kurtosis_; }

  /// Whether the MAP stops short of exp(damping) y, at the most that the prior allows.
  [[nodiscard]] bool clipped() const { return kink_ > pull_; }

  /// At the MAP: the negative log-likelihood, less that of u = 0; and u^2 / (2 prior_std^2) more.
  [[nodiscard]] double potential() const { return potential_; }
  [[nodiscard]] double onsager_machlup() const { return potential_ + map_ * map_ / 2; }

  /// The inverse of the distribution function, which turns a uniform number into an exact sample.
  [[nodiscard]] double quantile(double probability) const;

  /// E exp(i t (u - mean)).
  [[nodiscard]] std::complex<double> characteristic(double t) const;

 private:
  void weigh_both_sides();

  double scale_;  // u / z, with the sign of y, so that the kink is not negative
  double pull_ = 0;
  double kink_ = 0;
  double below_ = 1;  // the probabilities of the two sides of the kink
  double above_ = 0;
  double map_;
  double mean_;
  double offset_ = 0;  // of the mean from the kink
  double std_ = 1;
  double skewness_ = 0;
  double excess_kurtosis_ = 0;
  double potential_;
};

double normal_quantile(double probability);

}  // namespace backcast
