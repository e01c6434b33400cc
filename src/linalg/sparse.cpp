#include "backcast/linalg/sparse.hpp"

namespace backcast {

Share owned_rows(Mat matrix) {
  PetscInt first = 0;
  PetscInt end = 0;
  check(MatGetOwnershipRange(matrix, &first, &end));
  return {first, end - first};
}

Index global_rows(Mat matrix) {
  PetscInt rows = 0;
  check(MatGetSize(matrix, &rows, nullptr));
  return rows;
}

SparseRows local_rows(Mat matrix) {
  const Share owned = owned_rows(matrix);
  PetscInt columns = 0;
  MatInfo info;
  check(MatGetSize(matrix, nullptr, &columns));
  check(MatGetInfo(matrix, MAT_LOCAL, &info));
  SparseRows rows(owned.count, columns);
  rows.reserve(static_cast<Index>(info.nz_used));
  for (Index i = 0; i < owned.count; ++i) {
    const auto row = static_cast<PetscInt>(owned.first + i);
    PetscInt count = 0;
    const PetscInt* indices = nullptr;
    const double* values = nullptr;
    check(MatGetRow(matrix, row, &count, &indices, &values));
    rows.startVec(i);
    for (PetscInt j = 0; j < count; ++j) rows.insertBack(i, indices[j]) = values[j];
    check(MatRestoreRow(matrix, row, &count, &indices, &values));
  }
  rows.finalize();
  return rows;
}

OwnedMat make_sparse(MPI_Comm comm, const SparseRows& rows) {
  if (!rows.isCompressed()) {
    SparseRows compressed = rows;
    compressed.makeCompressed();
    return make_sparse(comm, compressed);
  }
  const auto local = static_cast<PetscInt>(rows.rows());
  const auto columns = static_cast<PetscInt>(rows.cols());
  const PetscInt total = sum_over(comm, local);
  OwnedMat matrix;
  check(MatCreate(comm, matrix.out()));
  check(MatSetSizes(matrix, local, total == columns ? local : PETSC_DECIDE, total, columns));
  check(MatSetType(matrix, MATAIJ));
  // Each of these acts on its own type only.
  for (const auto fill : {MatSeqAIJSetPreallocationCSR, MatMPIAIJSetPreallocationCSR}) {
    check(fill(matrix, rows.outerIndexPtr(), rows.innerIndexPtr(), rows.valuePtr()));
  }
  return matrix;
}

OwnedMat make_identity(MPI_Comm comm, Index local_rows) {
  const Index first = offset_of(comm, local_rows);
  SparseRows rows(local_rows, sum_over(comm, local_rows));
  rows.reserve(local_rows);
  for (Index i = 0; i < local_rows; ++i) {
    rows.startVec(i);
    rows.insertBack(i, first + i) = 1;
  }
  rows.finalize();
  return make_sparse(comm, rows);
}

}  // namespace backcast
