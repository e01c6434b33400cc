#pragma once

#include "backcast/linalg/sparse.hpp"

// What kind of matrix a user's square AIJ matrix is, in any units. Everything here is collective.
namespace backcast {

/// This rank's entries.
Vector diagonal_of(Mat matrix);

/// For a symmetric matrix.
bool is_positive_definite(Mat matrix);

/// For a symmetric matrix, and to rounding.
bool is_negative_semidefinite(Mat matrix);

bool is_nonsingular(Mat matrix);

}  // namespace backcast
