#pragma once

#include "backcast/infer/solution.hpp"

namespace backcast {

/// What a method makes of a solution.
struct Reduction {
  Method method = Method::olr;
  Index rank = 0;
  Posterior posterior;
  Errors errors;  ///< bounds on its distance from the solution's exact posterior
  Balancing balancing;
};

/// The method's balancing of a solution. Collective.
Balancing balance_for(MPI_Comm comm, Method method, const Solution& solution,
                      const Observations& observations);

/// The method's posterior at the rank asked for, or else at the least that meets the tolerance.
/// Collective.
Reduction truncate(MPI_Comm comm, const Solution& solution, const Timeline& timeline, Method method,
                   Balancing balancing, std::optional<Index> rank, double tolerance);

}  // namespace backcast
