#include "backcast/linalg/sparse.hpp"

#include "backcast/linalg/shell.hpp"

namespace backcast {
namespace {

Block column_by_column(Mat matrix, const BlockView& block, bool transposed) {
  OwnedVec x;
  OwnedVec y;
  check(MatCreateVecs(matrix, x.out(), y.out()));
  if (transposed) std::swap(x, y);
  Block result(read(y).size(), block.cols());
  for (Index j = 0; j < block.cols(); ++j) {
    write(x, block.col(j));
    check(transposed ? MatMultTranspose(matrix, x, y) : MatMult(matrix, x, y));
    result.col(j) = read(y);
  }
  return result;
}

}  // namespace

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

Block multiply(Mat matrix, const BlockView& block) {
  return column_by_column(matrix, block, false);
}

Block multiply_transpose(Mat matrix, const BlockView& block) {
  return column_by_column(matrix, block, true);
}

}  // namespace backcast
