#pragma once

#include <vector>

#include "backcast/infer/robust_mode.hpp"
#include "backcast/linalg/random.hpp"

namespace backcast {

/// The density exp(tilt^T x - |x|^2 / 2 - laplace_rate |data - forward x|_1).
struct GibbsTarget {
  Regression regression;
  Vector tilt;
  Index strong = 0;  ///< the leading coordinates, in which the data outweigh the prior
};

/// A Laplacian error is a Gaussian one whose variance is exponentially distributed. The chain
/// alternates between those variances and x, which is Gaussian given them.
class GibbsChain {
 public:
  GibbsChain(const GibbsTarget& target, Random random, Index number, Vector start);

  void sweep();

  [[nodiscard]] const Vector& state() const { return state_; }

  /// The gradient of the log density at the state.
  [[nodiscard]] Vector score() const;

  /// All that changes in a sweep, and the way back to it.
  [[nodiscard]] Vector snapshot() const;
  void restore(const Vector& snapshot);

 private:
  [[nodiscard]] Vector draw_inverse_stds() const;
  void draw_block(Share block, double relaxation, const Vector& inverse_stds, const Vector& white);

  const GibbsTarget* target_;
  Random random_;
  Index number_;
  Index sweeps_ = 0;
  Vector state_;
  Vector residual_;
};

}  // namespace backcast
