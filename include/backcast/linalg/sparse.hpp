#pragma once

#include <Eigen/SparseCore>

#include "backcast/linalg/matrix.hpp"
#include "backcast/petsc/comm.hpp"
#include "backcast/petsc/handle.hpp"

// Distributed sparse matrices, and their products with tall blocks.
namespace backcast {

using SparseRows = Eigen::SparseMatrix<double, Eigen::RowMajor, PetscInt>;

/// The rows of a matrix that this rank owns.
Share owned_rows(Mat matrix);
Index global_rows(Mat matrix);

/// A copy of this rank's rows, with global column indices.
SparseRows local_rows(Mat matrix);

/// An AIJ matrix from each rank's rows, whose column indices are global. A square matrix gets
/// the same layout for its columns as for its rows, and any other an even one. Collective.
OwnedMat make_sparse(MPI_Comm comm, const SparseRows& rows);

/// The identity, of which this rank owns local_rows rows. Collective.
OwnedMat make_identity(MPI_Comm comm, Index local_rows);

/// matrix * block. Fast for AIJ matrices, and column by column for any other. Collective.
Block multiply(Mat matrix, const BlockView& block);
Block multiply_transpose(Mat matrix, const BlockView& block);

}  // namespace backcast
