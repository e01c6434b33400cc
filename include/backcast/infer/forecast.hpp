#pragma once

#include <span>

#include "backcast/infer/state.hpp"

namespace backcast {

/// A row per point, and a column per time.
struct Forecast {
  Matrix mean;
  Matrix std;
  std::optional<Matrix> std_error;  ///< the standard error of std, if it had to be sampled
  double accuracy = 0;              ///< estimated, in the measures that -tol bounds
};

/// The state at later times, which are positive and increasing. The posterior itself is carried
/// forward, so no variance is the small difference of two large ones. Collective.
class Forecaster {
 public:
  Forecaster(const Problem& problem, const Projection& projection, const Update& update,
             double tolerance);

  /// Never sampled.
  [[nodiscard]] Forecast at(const Functionals& probes, std::span<const double> times) const;

  /// At this rank's unknowns. The flow leaves the covariance of low rank; at times so early that
  /// this many directions do not hold it, the rest is sampled.
  [[nodiscard]] Forecast everywhere(std::span<const double> times,
                                    Index most_directions = 384) const;

  /// The same without the standard deviation.
  [[nodiscard]] Matrix mean_everywhere(std::span<const double> times) const;

 private:
  [[nodiscard]] Forecast projected(Functionals probes, std::span<const double> times) const;

  const System& system_;
  double tolerance_;
  bool dense_;
  Vector mean_;
  std::unique_ptr<Prior> covariance_;
};

}  // namespace backcast
