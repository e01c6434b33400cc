#pragma once

#include "backcast/reduce/methods.hpp"

// Gaussian posteriors in the coordinates z of a projection, whose prior is N(0, I). Nothing here
// communicates.
namespace backcast {

/// N(mean, I - directions diag(shrinkage) directions^T).
struct Posterior {
  Vector mean;
  Vector values;      ///< tau: the ratio of signal to noise along each direction
  Matrix directions;  ///< orthonormal
  Matrix duals;       ///< directions^T z = duals^T (u - start)

  /// tau^2 / (1 + tau^2).
  [[nodiscard]] Vector shrinkage() const;

  /// The symmetric square root of the covariance, times a matrix.
  [[nodiscard]] Matrix spread(const Matrix& white) const;

  /// The length of a change of z in posterior standard deviations, which bounds its effect on
  /// every functional.
  [[nodiscard]] double distance(const Vector& change) const;
};

/// Bayes' rule for data = factor prior_root z + white noise, within the leading directions.
/// signal is the SVD of factor prior_root.
Posterior bayes(const Information& information, const Svd& signal, Index rank);

/// The posterior with a reduced model, whose state is test^T (u - start).
Posterior reduced_bayes(const Information& information, const Matrix& test,
                        const Matrix& prior_root);

/// The ratios of the standard deviations of `exact` to those of `other`, along the directions
/// in which they are extreme. Directions that neither informs are left out.
Vector spread_ratios(const Posterior& exact, const Posterior& other);

}  // namespace backcast
