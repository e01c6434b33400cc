#pragma once

#include "backcast/linalg/dense.hpp"
#include "backcast/propagate/projection.hpp"

// Small systems, held whole on every rank. Everything here is collective.
namespace backcast {

/// This rank's rows of a matrix with few columns.
Block dense_rows(Mat matrix);

Matrix whole_matrix(Mat matrix);

/// This rank's rows of a matrix that has one for each unknown.
Block own_rows(const System& system, const Matrix& whole);

/// The eigenpairs of a symmetric system, orthonormal in E.
SymmetricEigen all_modes(const System& system);

constexpr Index most_dense_unknowns = 6000;
void require_dense_size(const System& system);

/// Whether a dense computation is cheaper than a projection would be.
bool is_small(const System& system);

/// The whole of a small system, as a dense one.
std::unique_ptr<Propagator> dense_propagator(const Problem& problem);

}  // namespace backcast
