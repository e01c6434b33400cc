#pragma once

#include <functional>

#include "backcast/linalg/matrix.hpp"
#include "backcast/petsc/handle.hpp"

// The bridge between blocks and PETSc's vectors and matrix-free operators.
namespace backcast {

/// A copy of this rank's entries.
Vector read(Vec vector);

/// Sets this rank's entries.
void write(Vec vector, const Eigen::Ref<const Vector, 0, Eigen::InnerStride<>>& entries);

/// A linear map that treats each column alike. Collective.
using Action = std::function<Block(const BlockView&)>;

/// A symmetric MatShell of which this rank owns local_rows rows. Collective.
OwnedMat symmetric_operator(MPI_Comm comm, Index local_rows, Action action);

/// Makes the solver apply this inverse once, instead of iterating.
void use_inverse(KSP solver, Action inverse);

}  // namespace backcast
