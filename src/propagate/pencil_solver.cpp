#include "backcast/propagate/pencil_solver.hpp"

#include <fmt/ranges.h>
#include <slepceps.h>

#include <algorithm>

#include "backcast/petsc/ledger.hpp"

namespace backcast {
namespace {

struct Thresholds {
  double tolerance;
  double negligible;
};

PetscErrorCode scaled_residual(EPS /*eps*/, double value, double /*imaginary*/, double residual,
                               double* error, void* context) {
  const auto& [tolerance, negligible] = *static_cast<const Thresholds*>(context);
  *error = residual / std::max(std::abs(value), negligible / tolerance);
  return PetscErrorCode{};
}

// Only products with H are to be had, and only its largest eigenvalues matter.
void require_largest(EPS eps) {
  EPSType type = nullptr;
  ST transform = nullptr;
  STType transform_type = nullptr;
  EPSWhich which{};
  check(EPSGetType(eps, &type));
  check(EPSGetST(eps, &transform));
  check(STGetType(transform, &transform_type));
  check(EPSGetWhichEigenpairs(eps, &which));
  const std::array<std::string_view, 5> types{EPSKRYLOVSCHUR, EPSLANCZOS, EPSARNOLDI, EPSSUBSPACE,
                                              EPSARPACK};
  if (std::ranges::find(types, type) == types.end()) {
    throw InputError("-eps_type {} cannot solve the matrix-free pencil; choose from {}", type,
                     fmt::join(types, ", "));
  }
  if (std::string_view(transform_type) != STSHIFT ||
      (which != EPS_LARGEST_REAL && which != EPS_LARGEST_MAGNITUDE)) {
    throw InputError(
        "the pencil's largest eigenvalues are needed: leave -st_type and the choice of eigenvalues "
        "alone");
  }
  // Lanczos has no default for this, and the directions must be orthogonal.
  check(EPSLanczosSetReorthog(eps, EPS_LANCZOS_REORTHOG_FULL));
  // These two take no test of convergence but their own.
  if (std::string_view(type) == EPSSUBSPACE || std::string_view(type) == EPSARPACK)
    check(EPSSetConvergenceTest(eps, EPS_CONV_REL));
  // Subspace iteration knows no other order, and H has no negative eigenvalues.
  if (std::string_view(type) == EPSSUBSPACE)
    check(EPSSetWhichEigenpairs(eps, EPS_LARGEST_MAGNITUDE));
}

}  // namespace

PencilSolver::PencilSolver(const Prior& prior)
    : prior_(prior),
      metric_solver_(make_solver(prior.metric(), Structure::positive_definite)),
      white_(comm_of(prior.metric()), owned_rows(prior.metric()).count,
             [&prior](const BlockView& block) { return multiply(prior.metric(), block); }),
      weighted_(white_.columns()) {}

// (I - N W W^T) applied to N w, which is N times the part of w orthogonal to W.
Block PencilSolver::deflate(const BlockView& weighted) const {
  return weighted - weighted_.combine(white_.columns().inner(weighted));
}

Block PencilSolver::draw_remainder(Index count) const {
  return prior_.root(deflate(prior_.white_noise(Random{}, {vectors_.count(), count})));
}

Block PencilSolver::find_more(const Action& hessian, Index count, double tolerance,
                              double negligible) {
  const Phase phase("pencil");
  Mat metric = prior_.metric();
  const MPI_Comm comm = comm_of(metric);
  const Share rows = owned_rows(metric);
  const Index dimension = global_rows(metric);
  count = std::min(count, dimension - vectors_.count());

  Block found = Block::Zero(rows.count, 0);
  if (dimension <= vectors_.count() + count + 2 * block_width) {
    // A Krylov space would be the whole space anyway.
    found = Block::Identity(dimension, dimension).middleRows(rows.first, rows.count);
  } else {
    Index products = 0;
    const OwnedMat shell = symmetric_operator(comm, rows.count, [&](const BlockView& white) {
      progress(fmt::format("eigenproblem: {} directions, {} products towards the next {}",
                           vectors_.count(), products++, count));
      const Block state = prior_.root(deflate(multiply(metric, white)));
      return deflate(multiply(metric, prior_.root_transpose(hessian(state))));
    });
    Thresholds thresholds{tolerance, negligible};
    Owned<EPS, EPSDestroy> eps;
    check(EPSCreate(comm, eps.out()));
    check(EPSSetOperators(eps, shell, metric));
    check(EPSSetProblemType(eps, EPS_GHEP));
    check(EPSSetWhichEigenpairs(eps, EPS_LARGEST_REAL));
    check(EPSSetTolerances(eps, tolerance, PETSC_DEFAULT));
    check(EPSSetConvergenceTestFunction(eps, scaled_residual, &thresholds, nullptr));
    check(EPSSetPurify(eps, PETSC_FALSE));
    ST transform = nullptr;
    KSP linear = nullptr;
    check(EPSGetST(eps, &transform));
    check(STSetMatMode(transform, ST_MATMODE_SHELL));
    check(EPSSetDimensions(eps, static_cast<PetscInt>(count),
                           static_cast<PetscInt>(count + std::max<Index>(12, count / 4)),
                           PETSC_DEFAULT));
    check(EPSSetFromOptions(eps));
    require_largest(eps);
    check(STGetKSP(transform, &linear));
    use_inverse(linear, [&](const BlockView& block) { return metric_solver_->solve(block); });
    check(EPSSolve(eps));

    PetscInt converged = 0;
    EPSConvergedReason reason{};
    check(EPSGetConverged(eps, &converged));
    check(EPSGetConvergedReason(eps, &reason));
    if (reason <= 0 || converged == 0) {
      throw ComputeError(
          "the eigensolver (-eps_) found {} of {} directions to a residual of {:.1e} ({}); raise "
          "-eps_max_it or -eps_ncv, or use -eps_type krylovschur",
          converged, count, tolerance, EPSConvergedReasons[reason]);
    }
    OwnedVec vector;
    check(MatCreateVecs(metric, vector.out(), nullptr));
    found.resize(rows.count, converged);
    for (PetscInt i = 0; i < converged; ++i) {
      check(EPSGetEigenvector(eps, i, vector, nullptr));
      found.col(i) = read(vector);
    }
  }

  Block weighted = white_.extend(std::move(found));
  Block vectors = prior_.root(weighted);
  if (vectors_.count() == 0) vectors_ = Columns(comm, vectors.rows());
  weighted_.append(std::move(weighted));
  vectors_.append(vectors);
  return vectors;
}

}  // namespace backcast
