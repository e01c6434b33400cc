#include <slepceps.h>

#include <algorithm>

#include "backcast/linalg/dense.hpp"
#include "backcast/petsc/solver_options.hpp"
#include "routes.hpp"

namespace backcast {
namespace {

/// Below this many unknowns for each eigenpair, the iterations run out of room.
constexpr Index room_per_pair = 6;

bool is_preconditioned(EPS eps) {
  PetscBool found = PETSC_FALSE;
  check(PetscObjectTypeCompareAny(reinterpret_cast<PetscObject>(eps), &found, EPSLOBPCG, EPSGD,
                                  EPSJD, EPSRQCG, ""));
  return found == PETSC_TRUE;
}

/// Makes the smallest eigenvalues the ones that the chosen method finds.
void transform(EPS eps, const Pencil& pencil, Mat k, Mat m, double shift) {
  ST st = nullptr;
  KSP ksp = nullptr;
  check(EPSGetST(eps, &st));
  check(STGetKSP(st, &ksp));
  if (!is_preconditioned(eps)) {
    check(STSetType(st, STSINVERT));
    check(STSetMatMode(st, ST_MATMODE_SHELL));
    check(EPSSetTarget(eps, -shift));
    check(EPSSetWhichEigenpairs(eps, EPS_TARGET_MAGNITUDE));
    use_inverse(ksp, [solver = std::shared_ptr<Solver>(pencil.solver(shift))](const BlockView& b) {
      return solver->solve(b);
    });
    return;
  }
  const OwnedMat definite = make_sparse(comm_of(k), local_rows(k) + shift * local_rows(m));
  PC pc = nullptr;
  check(STSetType(st, STPRECOND));
  check(STSetPreconditionerMat(st, definite));
  check(EPSSetWhichEigenpairs(eps, EPS_SMALLEST_REAL));
  check(KSPGetPC(ksp, &pc));
  check(PCSetType(pc, default_multigrid));
}

void deflate(EPS eps, Mat m, const BlockView& known) {
  std::vector<OwnedVec> owners(known.cols());
  std::vector<Vec> vectors;
  for (Index j = 0; j < known.cols(); ++j) {
    check(MatCreateVecs(m, owners[j].out(), nullptr));
    write(owners[j], known.col(j));
    vectors.push_back(owners[j]);
  }
  check(EPSSetDeflationSpace(eps, static_cast<PetscInt>(vectors.size()), vectors.data()));
}

Eigenpairs converged_pairs(EPS eps, Mat m, Index wanted) {
  PetscInt count = 0;
  EPSConvergedReason reason = EPS_CONVERGED_ITERATING;
  check(EPSGetConverged(eps, &count));
  check(EPSGetConvergedReason(eps, &reason));
  if (reason < 0 || count < wanted) {
    double tolerance = 0;
    check(EPSGetTolerances(eps, &tolerance, nullptr));
    throw ComputeError(
        "the eigensolver (-eps_) found {} of {} modes to a residual of {:.1e} ({}); raise "
        "-eps_max_it or -eps_ncv, or try another -eps_type",
        count, wanted, tolerance, EPSConvergedReasons[reason]);
  }
  OwnedVec vector;
  check(MatCreateVecs(m, vector.out(), nullptr));
  Eigenpairs pairs{Vector(count), Block(owned_rows(m).count, count)};
  for (PetscInt j = 0; j < count; ++j) {
    check(EPSGetEigenpair(eps, j, &pairs.values[j], nullptr, vector, nullptr));
    pairs.vectors.col(j) = read(vector);
  }
  return pairs;
}

}  // namespace

bool user_chose_eigensolver() {
  char* all = nullptr;
  check(PetscOptionsGetAll(nullptr, &all));
  const std::string options = std::string(" ") + all;
  check(PetscFree(all));
  return options.find(" -eps_") != std::string::npos;
}

Eigenpairs solve_by_slepc(const Pencil& pencil, Mat k, Mat m, double shift, const BlockView& known,
                          Index count) {
  const std::string chosen = text_option("-eps_type");
  const bool dense = chosen == EPSLAPACK || room_per_pair * (known.cols() + count) > global_rows(k);
  Owned<EPS, EPSDestroy> eps;
  check(EPSCreate(comm_of(k), eps.out()));
  check(EPSSetOperators(eps, k, m));
  check(EPSSetProblemType(eps, EPS_GHEP));
  check(EPSSetDimensions(eps, static_cast<PetscInt>(count), PETSC_DEFAULT, PETSC_DEFAULT));
  check(EPSSetTolerances(eps, 1e-10, PETSC_DEFAULT));
  if (dense) {
    check(EPSSetType(eps, EPSLAPACK));
    check(EPSSetWhichEigenpairs(eps, EPS_SMALLEST_REAL));
  } else {
    const char* const suited = pencil.is_direct() ? EPSKRYLOVSCHUR : EPSLOBPCG;
    if (EPSSetType(eps, chosen.empty() ? suited : chosen.c_str()) != 0) {
      throw InputError("-eps_type {} is not an eigensolver of SLEPc; try krylovschur or lobpcg",
                       chosen);
    }
    transform(eps, pencil, k, m, shift);
    deflate(eps, m, known);
    check(EPSLanczosSetReorthog(eps, EPS_LANCZOS_REORTHOG_FULL));  // Lanczos has no default
    check(EPSSetFromOptions(eps));
  }
  check(EPSSolve(eps));
  Eigenpairs pairs = sorted(converged_pairs(eps, m, count));
  if (!dense || known.cols() == 0) return pairs;

  // The dense solver knows no deflation: keep what its pairs add to the known ones.
  Basis all(comm_of(m), known.rows(), [m](const BlockView& x) { return multiply(m, x); });
  all.extend(known);
  all.extend(std::move(pairs.vectors));
  const Block& rest = all.columns().last_block();
  Matrix projected = inner(comm_of(k), rest, multiply(k, rest));
  SymmetricEigen ritz = symmetric_eigen(projected);
  broadcast(comm_of(k), ritz.vectors);
  return {ritz.values, combine(rest, ritz.vectors)};
}

}  // namespace backcast
