#include "backcast/reduce/balance.hpp"

#include <slepcsvd.h>

#include <algorithm>

#include "backcast/petsc/ledger.hpp"
#include "backcast/propagate/pencil_solver.hpp"

namespace backcast {
namespace {

constexpr double rounding = 1e-14;  // of a Hankel value, relative to the first

double residual_of(const Matrix& matrix, const Svd& triplets) {
  const auto& [left, values, right] = triplets;
  return std::hypot((product(matrix, right) - left * values.asDiagonal()).norm(),
                    (product_tn(matrix, left) - right * values.asDiagonal()).norm());
}

Svd slepc_svd(Matrix matrix) {
  const Index count = std::min(matrix.rows(), matrix.cols());
  Svd result{Matrix::Zero(matrix.rows(), count), Vector::Zero(count),
             Matrix::Zero(matrix.cols(), count)};
  if (count == 0) return result;
  if (!matrix.allFinite()) throw ComputeError("the state overflows within the record");
  const double scale = matrix.isZero(0) ? 1 : matrix.cwiseAbs().maxCoeff();
  matrix /= scale;

  OwnedMat wrapper;
  Owned<SVD, SVDDestroy> solver;
  check(MatCreateSeqDense(PETSC_COMM_SELF, static_cast<PetscInt>(matrix.rows()),
                          static_cast<PetscInt>(matrix.cols()), matrix.data(), wrapper.out()));
  check(SVDCreate(PETSC_COMM_SELF, solver.out()));
  check(SVDSetOperators(solver, wrapper, nullptr));
  check(SVDSetType(solver, SVDLAPACK));
  check(SVDSetImplicitTranspose(solver, PETSC_TRUE));
  check(SVDSetTolerances(solver, 1e-13, PETSC_DEFAULT));
  check(SVDSetConvergenceTest(solver, SVD_CONV_ABS));
  check(SVDSetDimensions(solver, static_cast<PetscInt>(count), PETSC_DEFAULT, PETSC_DEFAULT));
  check(SVDSetFromOptions(solver));
  check(SVDSolve(solver));

  PetscInt converged = 0;
  check(SVDGetConverged(solver, &converged));
  OwnedVec left;
  OwnedVec right;
  check(MatCreateVecs(wrapper, right.out(), left.out()));
  for (PetscInt i = 0; i < std::min<Index>(converged, count); ++i) {
    check(SVDGetSingularTriplet(solver, i, &result.values[i], left, right));
    result.left.col(i) = read(left);
    result.right.col(i) = read(right);
  }
  // A solver that squares the matrix reports success with small values that are noise.
  const double residual = residual_of(matrix, result);
  if (converged < count || !(residual <= 1e-11 * matrix.norm()) ||
      !std::is_sorted(result.values.begin(), result.values.end(), std::greater())) {
    throw ComputeError(
        "the SVD solver (-svd_) found {} of {} values, to a residual of {:.1e}; use -svd_type "
        "lapack",
        converged, count, residual / matrix.norm());
  }
  result.values *= scale;
  return result;
}

}  // namespace

Index Balancing::rank() const {
  return hankel.values.size() > 0 ? count_above(hankel.values, rounding * hankel.values[0]) : 0;
}

Matrix Balancing::test(Index rank) const {
  return product_tn(observability, hankel.left.leftCols(rank)) *
         hankel.values.head(rank).cwiseSqrt().cwiseInverse().asDiagonal();
}

Matrix Balancing::trial(Index rank) const {
  return product(reachability, hankel.right.leftCols(rank)) *
         hankel.values.head(rank).cwiseSqrt().cwiseInverse().asDiagonal();
}

Dynamics Balancing::truncate(const Dynamics& dynamics, Index rank) const {
  const Matrix w = trial(rank);
  return {product_tn(test(rank), product(dynamics.a, w)), product(dynamics.c, w)};
}

Balancing balance(MPI_Comm comm, Matrix observability, Matrix reachability) {
  const Phase phase("balancing");
  Svd hankel;
  on_root(comm, [&] { hankel = slepc_svd(product(observability, reachability)); });
  broadcast(comm, hankel.left);
  broadcast_resizing(comm, hankel.values);
  broadcast(comm, hankel.right);
  return {std::move(observability), std::move(reachability), std::move(hankel)};
}

Balancing balance_matrix_free(const Problem& problem, const Projection& projection,
                              Matrix observability, Index rank) {
  const MPI_Comm comm = problem.comm();
  const Matrix identity = Matrix::Identity(projection.size(), projection.size());
  const Block dual = multiply_transpose(problem.system.e, projection.adjoint(identity));
  const Block factor = combine(dual, observability.transpose());
  const Action gramian = [&](const BlockView& states) {
    return combine(factor, inner(comm, factor, states));
  };
  // Stop once a further search finds nothing that belongs among the leading values.
  PencilSolver pencil(problem.prior);
  for (Vector values;;) {
    const double last = values.size() >= rank ? values[rank - 1] : 0;
    const double floor = values.size() > 0 ? 1e-11 * values[0] : 0;
    const Index count = std::clamp<Index>(rank - values.size(), 2, 32);
    const Block more = pencil.find_more(gramian, count, 1e-10, floor * floor);
    if (more.cols() == 0) break;
    if (any_rank(comm, singular_values(inner(comm, factor, more))[0] <= std::max(last, floor)))
      break;
    values = singular_values(pencil.vectors().inner(factor));
  }
  // Being orthonormal in Gamma^-1, the eigenvectors are a factor of the part of Gamma they span.
  return balance(comm, std::move(observability), pencil.vectors().inner(dual).transpose());
}

}  // namespace backcast
