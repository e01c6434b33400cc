#include "backcast/model/structure.hpp"

#include "backcast/linalg/random.hpp"
#include "backcast/linalg/shell.hpp"
#include "backcast/linalg/solver.hpp"

namespace backcast {
namespace {

Vector row_norms(Mat matrix) {
  const SparseRows rows = local_rows(matrix);
  return rows.cwiseAbs() * Vector::Ones(rows.cols());
}

// diag(left) matrix diag(right).
OwnedMat scaled(Mat matrix, const Vector& left, const Vector& right) {
  OwnedMat result;
  OwnedVec rows;
  OwnedVec columns;
  check(MatDuplicate(matrix, MAT_COPY_VALUES, result.out()));
  check(MatCreateVecs(matrix, columns.out(), rows.out()));
  write(rows, left);
  write(columns, right);
  check(MatDiagonalScale(result, rows, columns));
  return result;
}

// The entries are of unit size, so a solution's size estimates the condition number.
bool is_invertible(Mat matrix, Structure structure) {
  try {
    const Block solution =
        make_solver(matrix, structure)->solve(Random{}.normal_block(owned_rows(matrix), {0, 2}));
    return !any_rank(comm_of(matrix), !(solution.array().abs() < 1e14).all());
  } catch (const SingularMatrix&) {
    return false;
  }
}

// Whether the matrix times a sign, scaled to a unit diagonal, is definite after this shift.
// Gershgorin's circles often tell without a factorisation.
bool is_definite(Mat matrix, double sign, double shift) {
  const MPI_Comm comm = comm_of(matrix);
  const Vector diagonal = sign * diagonal_of(matrix);
  const Vector sums = row_norms(matrix);
  const auto is_dominant = [&](double margin) {
    return !any_rank(comm, (sums.array() > (2 - margin) * diagonal.array()).any());
  };
  if (shift > 0 && is_dominant(-shift)) return true;
  if (any_rank(comm, (diagonal.array() <= 0).any())) return false;
  if (is_dominant(1e-6)) return true;
  const Vector scale = diagonal.cwiseSqrt().cwiseInverse();
  const OwnedMat unit = scaled(matrix, sign * scale, scale);
  check(MatShift(unit, shift));
  return is_invertible(unit, Structure::positive_definite);
}

}  // namespace

Vector diagonal_of(Mat matrix) {
  OwnedVec diagonal;
  check(MatCreateVecs(matrix, nullptr, diagonal.out()));
  check(MatGetDiagonal(matrix, diagonal));
  return read(diagonal);
}

bool is_positive_definite(Mat matrix) { return is_definite(matrix, 1, 0); }

bool is_negative_semidefinite(Mat matrix) { return is_definite(matrix, -1, 1e-12); }

// The rows, and then the columns, are scaled to unit sums.
bool is_nonsingular(Mat matrix) {
  OwnedMat balanced = OwnedMat::share(matrix);
  for (int side = 0; side < 2; ++side) {
    const Vector sums = row_norms(balanced);
    if (any_rank(comm_of(matrix), (sums.array() == 0).any())) return false;
    const OwnedMat unit_rows = scaled(balanced, sums.cwiseInverse(), Vector::Ones(sums.size()));
    check(MatTranspose(unit_rows, MAT_INITIAL_MATRIX, balanced.out()));
  }
  return is_invertible(balanced, Structure::general);
}

}  // namespace backcast
