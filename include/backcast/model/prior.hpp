#pragma once

#include <functional>
#include <optional>

#include "backcast/linalg/block.hpp"
#include "backcast/linalg/random.hpp"
#include "backcast/petsc/handle.hpp"

namespace backcast {

/// This rank's rows of a covariance's diagonal.
struct Variance {
  Vector values;
  double relative_error = 0;
};

/// A Gaussian covariance Gamma = T N T^T, where N is sparse and positive definite and T may be
/// rectangular. Gamma is never inverted, so it may be singular. Every call is collective.
class Prior {
 public:
  virtual ~Prior() = default;

  [[nodiscard]] virtual Mat metric() const = 0;                                 ///< N
  [[nodiscard]] virtual Block root(const BlockView& white) const = 0;           ///< T
  [[nodiscard]] virtual Block root_transpose(const BlockView& dual) const = 0;  ///< T^T

  /// Draws from N(0, N) that do not depend on the partition.
  [[nodiscard]] virtual Block white_noise(const Random& random, Share draws) const = 0;

  /// diag Gamma, aiming at this relative error. Nothing where that takes a factor too large to
  /// hold.
  [[nodiscard]] virtual std::optional<Variance> variance(double tolerance) const = 0;

  /// If Gamma = f(-E^-1 A) E^-1 for the model's own dynamics, f: the variance of a mode by its
  /// rate of decay. A projection then needs no solves with the prior. Otherwise empty.
  [[nodiscard]] virtual std::function<double(double)> modal_variance() const { return {}; }

  [[nodiscard]] virtual Block apply(const BlockView& dual) const;  ///< Gamma

  /// Draws from N(0, Gamma).
  [[nodiscard]] Block draw(const Random& random, Share draws) const {
    return root(white_noise(random, draws));
  }
};

/// The variance of each functional. Collective.
Vector prior_variance_at(const Prior& prior, const Functionals& functionals);

}  // namespace backcast
