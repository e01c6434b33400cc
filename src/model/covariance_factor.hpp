#pragma once

#include <string>

#include "backcast/linalg/sparse.hpp"

// Factors L L^T of a covariance of any rank. Each variance keeps its own relative accuracy,
// however small it is. A matrix that is not symmetric and semidefinite, but for the rounding
// of a file, is an InputError that names the source. Nothing here communicates.
namespace backcast {

Matrix covariance_factor(const Matrix& covariance, const std::string& source);
SparseRows covariance_factor(const SparseRows& covariance, const std::string& source);

}  // namespace backcast
