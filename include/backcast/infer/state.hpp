#pragma once

#include "backcast/infer/solution.hpp"

// From a posterior in the coordinates z to the state itself. Everything here is collective.
namespace backcast {

/// A law of z that differs from N(0, I) along a few directions only. Along them, its covariance
/// is spread spread^T.
struct Update {
  Vector mean;
  Matrix directions;  ///< orthonormal
  Matrix duals;       ///< directions^T z = duals^T (u - start)
  Matrix spread;

  /// Leaves out the directions that change no standard deviation by more than the tolerance.
  static Update of(const Posterior& posterior, double tolerance = 0);
};

/// Of this rank's unknowns, or of some functionals.
struct Marginals {
  Vector mean;
  Vector std;
  Vector prior_std;
  std::optional<Vector> std_error;  ///< the standard error of std, if it had to be sampled
  double accuracy = 0;              ///< the relative error that the prior's variance leaves in std
};

/// The variance of some points along the informed directions, before and after the data.
struct Informed {
  Vector before;
  Vector after;

  /// At the rows of lift.
  static Informed of(const Span& lift, const Update& update);

  /// With the variance along all other directions added.
  [[nodiscard]] Marginals with(Vector mean, const Vector& remainder) const;

  /// The same from the prior's whole variance, with the accuracy that the subtraction leaves.
  [[nodiscard]] Marginals within(Vector mean, const Vector& prior_variance) const;
};

Vector state_mean(const Problem& problem, const Projection& projection, const Vector& z);

/// At every unknown. Where the prior's variance would take too large a factor, the part that the
/// data do not inform is sampled with so many draws.
Marginals state_marginals(const Problem& problem, const Solution& solution, const Update& update,
                          double tolerance, Index draws = 128);

/// Never sampled.
Marginals marginals_at(const Problem& problem, const Projection& projection, const Update& update,
                       const Functionals& probes);

/// Throws a ComputeError if rounding may leave more than the tolerance in the probes' std.
void require_accurate(const Marginals& probes, double tolerance);

/// Posterior draws of the state, each made from the prior draw of the same number.
class Sampler {
 public:
  Sampler(const Problem& problem, const Projection& projection, const Update& update);

  [[nodiscard]] Block draw(const Random& random, Share draws) const;

  /// For a posterior that is not Gaussian: draws that depart from the mean by these, a column each,
  /// along the directions, and as the prior's draws do along all others.
  [[nodiscard]] Block complete(const Random& random, Share draws, const Matrix& informed) const;

 private:
  [[nodiscard]] Block moved(const Random& random, Share draws,
                            const std::function<Matrix(const Matrix& along)>& change) const;

  const Problem& problem_;
  const Projection& projection_;
  const Update& update_;
  Block duals_;
};

}  // namespace backcast
