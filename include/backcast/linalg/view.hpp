#pragma once

#include <memory>

#include "backcast/linalg/matrix.hpp"
#include "backcast/petsc/handle.hpp"

namespace backcast {

/// Lends this rank's entries of a vector, as one column, without a copy.
template <class Use>
void view(Vec vector, const Use& use) {
  PetscInt size = 0;
  const double* entries = nullptr;
  check(VecGetLocalSize(vector, &size));
  check(VecGetArrayRead(vector, &entries));
  const auto restore = [vector](const double** lent) { (void)VecRestoreArrayRead(vector, lent); };
  const std::unique_ptr<const double*, decltype(restore)> loan(&entries, restore);
  use(Eigen::Map<const Block>(entries, size, 1));
}

}  // namespace backcast
