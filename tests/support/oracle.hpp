#pragma once

#include "backcast/model/problem.hpp"
#include "support/support.hpp"

// Right answers by plain dense algebra, which shares no numerics with the library.
namespace backcast::test {

Matrix exponential(const Matrix& a);

/// X with a X + X a^T + n = 0.
Matrix lyapunov(const Matrix& a, const Matrix& n);

/// E^-1 A, C, and a factor of the prior's covariance.
Matrix generator(const System& system);
Matrix outputs(const Functionals& functionals);
Matrix covariance_factor(const Prior& prior, Index local_rows);

/// A factor of scale^2 (M^-1 K)^-exponent M^-1, from all the eigenpairs.
Matrix power_factor(const Diffusion& diffusion, double scale, double exponent);

struct Oracle {
  /// The prior is N(problem.prior_mean, factor factor^T).
  Oracle(const Problem& problem, const Matrix& factor);

  Matrix forward;  ///< whitened
  Vector tau;
  Vector mean;
  Matrix covariance;
  Vector std;
};

/// A system with these matrices, spread over the ranks. An empty e is the identity.
System make_system(const Matrix& a, const Matrix& c, const Matrix& e = {});

/// Readings of a draw from the prior N(rest, factor factor^T), with noise.
Observations observe(const System& system, const Matrix& factor, Readings plan, Noise noise,
                     std::uint64_t seed = 1);

/// The library's entries of a distributed vector, whole.
inline Vector whole(const Vector& mine) { return gather(world(), Block(mine)); }

}  // namespace backcast::test
