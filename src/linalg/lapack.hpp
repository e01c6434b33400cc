#pragma once

#define LAPACK_COMPLEX_CPP
#define HAVE_LAPACK_CONFIG_H
#include <lapacke.h>

#include "backcast/linalg/matrix.hpp"
#include "backcast/petsc/error.hpp"

namespace backcast {

inline int rows(const Matrix& matrix) { return static_cast<int>(matrix.rows()); }

inline int cols(const Matrix& matrix) { return static_cast<int>(matrix.cols()); }

inline void check_lapack(lapack_int status, const char* task) {
  if (status < 0) throw ComputeError("a {} met numbers beyond the range of double precision", task);
  if (status > 0) throw ComputeError("a {} broke down (LAPACK status {})", task, status);
}

}  // namespace backcast
