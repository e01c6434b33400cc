#pragma once

#include <cstdint>

#include "backcast/infer/mixing.hpp"
#include "backcast/infer/robust_mode.hpp"
#include "backcast/petsc/comm.hpp"

namespace backcast {

/// The chains are the same, and so are the results, however many ranks share them.
constexpr Index gibbs_chains = 8;

struct GibbsSettings {
  Index effective_samples = 1000;  ///< at least, in every coordinate
  Index most_sweeps = 100'000;     ///< of each chain
  std::uint64_t seed = 0;
};

/// The posterior of a regression, as the chains found it.
struct GibbsResult {
  Vector mean;
  Matrix spread;  ///< the lower triangular root of the covariance
  Matrix draws;   ///< a column each, chain after chain
  Mixing mixing;
  Index sweeps = 0;  ///< of each chain

  /// So many of the draws, as far apart as can be.
  [[nodiscard]] Matrix spaced_draws(Index count) const;
};

/// Samples until the split R-hat is below 1.01 and the samples are enough, or else throws a
/// ComputeError. It is fastest when the columns of the forward map are orthogonal and of
/// decreasing length. Collective.
GibbsResult gibbs_sample(MPI_Comm comm, const Regression& regression, const Vector& mode,
                         const GibbsSettings& settings);

}  // namespace backcast
