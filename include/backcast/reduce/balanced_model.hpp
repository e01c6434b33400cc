#pragma once

#include "backcast/reduce/methods.hpp"

namespace backcast {

/// x' = a x + b u with the outputs c x, for a state that is test^T E times the full one.
struct BalancedModel {
  Dynamics dynamics;  ///< test^T A trial and C trial, without whitening
  Matrix b;
  Block trial;  ///< this rank's rows, with test^T E trial = I
  Block test;
};

/// If the system has inputs, b is test^T B. Otherwise it is the b that makes the reduced
/// reachability Gramian the diagonal of Hankel values. Collective.
BalancedModel balanced_model(const System& system, const Projection& projection, Method method,
                             const Balancing& balancing, Index rank);

}  // namespace backcast
