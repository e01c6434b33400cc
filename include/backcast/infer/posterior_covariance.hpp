#pragma once

#include "backcast/infer/state.hpp"

namespace backcast {

/// The posterior's covariance as an operator: the prior of whatever comes next. It borrows the
/// problem's prior. Collective.
std::unique_ptr<Prior> posterior_covariance(const Problem& problem, const Projection& projection,
                                            const Update& update);

}  // namespace backcast
