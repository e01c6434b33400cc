#pragma once

#include "backcast/linalg/matrix.hpp"

namespace backcast {

/// How well Markov chains have mixed.
struct Mixing {
  double r_hat = 1;
  double effective_samples = INFINITY;
};

/// The worst split R-hat and effective sample size among the rows, and among their distances
/// from the mean, which stand for the spread. The chains lie side by side, a column per draw, and
/// have the same even length.
Mixing mixing_of(const Matrix& draws, Index chains);

}  // namespace backcast
