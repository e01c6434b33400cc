#include "ksp_solver.hpp"

#include <algorithm>
#include <string>

#include "backcast/linalg/block.hpp"
#include "backcast/linalg/random.hpp"
#include "backcast/linalg/shell.hpp"
#include "backcast/petsc/ledger.hpp"
#include "backcast/petsc/solver_options.hpp"

namespace backcast {
namespace {

constexpr double default_tolerance = 1e-11;
constexpr double loosest_tolerance = 1e-8;

// MUMPS's ICNTL(14): the percentage by which its workspace exceeds its estimate.
constexpr PetscInt usual_workspace = 80;
constexpr PetscInt most_workspace = 100'000;

bool is_one_of(const std::string& name, std::initializer_list<const char*> names) {
  return std::ranges::find(names, name) != names.end();
}

bool has_package(Mat matrix, MatSolverType package, MatFactorType type) {
  PetscBool available = PETSC_FALSE;
  check(MatGetFactorAvailable(matrix, package, type, &available));
  return available == PETSC_TRUE;
}

/// As in 3D, where BoomerAMG's coarse levels fill in and aggregation is three times faster.
bool has_wide_stencil(Mat matrix) {
  MatInfo info;
  check(MatGetInfo(matrix, MAT_GLOBAL_SUM, &info));
  return info.nz_used > 12 * static_cast<double>(global_rows(matrix));
}

/// The largest magnitude in each of this rank's rows.
Vector row_sizes(Mat matrix) {
  OwnedVec sizes;
  check(MatCreateVecs(matrix, nullptr, sizes.out()));
  check(MatGetRowMaxAbs(matrix, sizes, nullptr));
  return read(sizes);
}

/// Returns false if the workspace ran out. The option, which would override any other way of
/// setting it, then asks for more, also for later matrices. Collective.
bool factorise_by_mumps(PC factorisation) {
  Mat factor = nullptr;
  check(PCFactorGetMatrix(factorisation, &factor));
  check(MatMumpsSetIcntl(factor, 14, usual_workspace));
  check(PCSetUp(factorisation));
  PetscInt status = 0;
  PetscInt workspace = 0;
  check(MatMumpsGetInfog(factor, 1, &status));
  check(MatMumpsGetIcntl(factor, 14, &workspace));
  if (status != -8 && status != -9 && status != -17 && status != -20) return true;
  if (workspace >= most_workspace) {
    throw ComputeError(
        "MUMPS ran out of workspace (INFOG(1) = {}) even with -mat_mumps_icntl_14 {}; use fewer "
        "ranks, or an iterative -ksp_type",
        status, workspace);
  }
  const std::string more = std::to_string(std::max(4 * workspace, usual_workspace));
  check(PetscOptionsSetValue(nullptr, "-mat_mumps_icntl_14", more.c_str()));
  return false;
}

class KspSolver : public Solver {
 public:
  KspSolver(Mat matrix, Structure structure, KspMethod method)
      : matrix_(OwnedMat::share(matrix)),
        comm_(comm_of(matrix)),
        symmetric_(structure == Structure::positive_definite),
        row_sizes_(row_sizes(matrix)) {
    if (any_rank(comm_, !(row_sizes_.array() > 0).all())) fail_as_singular();
    check(MatCreateVecs(matrix, x_.out(), b_.out()));
    // PETSc never repeats a factorisation by MUMPS that has failed, so the KSP is made anew.
    while (!set_up(method)) {
    }
    if (direct_) require_regular();
  }

  [[nodiscard]] Block solve(const BlockView& rhs) const override {
    return direct_ ? unchecked(rhs, false) : checked(rhs);
  }

  [[nodiscard]] Block solve_transpose(const BlockView& rhs) const override {
    if (symmetric_) return solve(rhs);
    if (direct_) return unchecked(rhs, true);
    if (!transposed_) {  // few preconditioners can apply their transpose
      OwnedMat matrix;
      check(MatTranspose(matrix_, MAT_INITIAL_MATRIX, matrix.out()));
      transposed_ = make_ksp_solver(matrix, Structure::general, KspMethod::multigrid);
    }
    return transposed_->solve(rhs);
  }

 private:
  [[noreturn]] static void fail_as_singular() {
    throw SingularMatrix(
        "a matrix that must be inverted is singular, or is not definite as required");
  }

  /// Returns false if MUMPS has to try again, with the larger workspace now in the options.
  bool set_up(KspMethod method) {
    const std::string krylov = text_option("-ksp_type");
    const std::string preconditioner = text_option("-pc_type");
    std::string package = text_option("-pc_factor_mat_solver_type");
    if (!symmetric_ &&
        (is_one_of(krylov, {KSPCG, KSPCR, KSPMINRES, KSPSYMMLQ, KSPPIPECG}) ||
         is_one_of(preconditioner, {PCCHOLESKY, PCICC}) || package == MATSOLVERCHOLMOD)) {
      throw InputError(
          "-ksp_type, -pc_type or -pc_factor_mat_solver_type names a method for symmetric "
          "matrices, and this one is not; use gmres or lu");
    }
    const bool factors = preconditioner.empty() ? method == KspMethod::factor || !package.empty() ||
                                                      krylov == KSPPREONLY
                                                : is_one_of(preconditioner, {PCLU, PCCHOLESKY});
    direct_ = factors && is_one_of(krylov, {"", KSPPREONLY});

    if (symmetric_) check(MatSetOption(matrix_, MAT_SPD, PETSC_TRUE));
    check(KSPCreate(comm_, ksp_.out()));
    check(KSPSetOperators(ksp_, matrix_, matrix_));
    check(KSPSetType(ksp_, direct_ ? KSPPREONLY : symmetric_ ? KSPCG : KSPGMRES));
    check(KSPSetTolerances(ksp_, default_tolerance, 0, PETSC_DEFAULT, PETSC_DEFAULT));
    PC pc = nullptr;
    check(KSPGetPC(ksp_, &pc));
    if (factors) {
      const bool serial = size_of(comm_) == 1;
      if (package.empty()) {
        const bool cholesky = preconditioner == PCCHOLESKY;
        package = !serial ? MATSOLVERMUMPS : cholesky ? MATSOLVERCHOLMOD : MATSOLVERUMFPACK;
      }
      const bool cholesky =
          symmetric_ && has_package(matrix_, package.c_str(), MAT_FACTOR_CHOLESKY);
      check(PCSetType(pc, cholesky ? PCCHOLESKY : PCLU));
      check(PCFactorSetMatSolverType(pc, package.c_str()));
      // UMFPACK's own 0.001 loses three digits on lightly damped oscillators. No call sets it.
      const char* const pivoting = "-mat_umfpack_sym_pivot_tolerance";
      if (package == MATSOLVERUMFPACK && text_option(pivoting).empty()) {
        check(PetscOptionsSetValue(nullptr, pivoting, "0.1"));
      }
    } else {
      check(PCSetType(pc, symmetric_ && has_wide_stencil(matrix_) ? PCGAMG : default_multigrid));
    }
    try {
      check(KSPSetFromOptions(ksp_));
      if (factors) check(PCFactorSetUpMatSolverType(pc));
    } catch (const Error& error) {
      throw InputError("the -ksp_ and -pc_ options cannot be used: {}", error.what());
    }
    if (factors && package == MATSOLVERMUMPS && !factorise_by_mumps(pc)) return false;
    check(KSPSetUp(ksp_));
    PCFailedReason reason = PC_NOERROR;
    check(PCGetFailedReason(pc, &reason));
    if (any_rank(comm_, reason == PC_FACTOR_OUTMEMORY)) {
      throw ComputeError(
          "a sparse factorisation ran out of memory; state what there is with -memory");
    }
    if (any_rank(comm_, reason != PC_NOERROR)) fail_as_singular();
    return true;
  }

  /// A factorisation may pass over a pivot that is zero but for rounding. A solve cannot: with
  /// a singular matrix, the residual is as large as the right-hand side.
  void require_regular() const {
    const Block rhs =
        row_sizes_.asDiagonal() * Random{}.normal_block(owned_rows(matrix_), {0, 1}).cwiseAbs();
    const Vector residual = multiply(matrix_, unchecked(rhs, false)) - rhs;
    if (any_rank(comm_, !(residual.array().abs() <= 1e-3 * row_sizes_.array()).all())) {
      fail_as_singular();
    }
  }

  /// Of the last solve.
  [[nodiscard]] double relative_residual() const {
    const Vector residual = multiply(matrix_, Block(read(x_))) - read(b_);
    return std::sqrt(sum_over(comm_, residual.squaredNorm()) /
                     sum_over(comm_, read(b_).squaredNorm()));
  }

  [[nodiscard]] Block unchecked(const BlockView& rhs, bool transposed) const {
    Block solution(rhs.rows(), rhs.cols());
    for (Index j = 0; j < rhs.cols(); ++j) {
      write(b_, rhs.col(j));
      if (!direct_ && !any_rank(comm_, !rhs.col(j).isZero(0))) {
        solution.col(j).setZero();
        continue;
      }
      check(transposed ? KSPSolveTranspose(ksp_, b_, x_) : KSPSolve(ksp_, b_, x_));
      solution.col(j) = read(x_);
      PetscInt iterations = 0;
      KSPConvergedReason reason = KSP_CONVERGED_ITERATING;
      check(KSPGetIterationNumber(ksp_, &iterations));
      check(KSPGetConvergedReason(ksp_, &reason));
      if (!direct_) ledger().iterations += iterations;
      if (reason == KSP_DIVERGED_INDEFINITE_MAT || reason == KSP_DIVERGED_INDEFINITE_PC) {
        fail_as_singular();
      }
      if (reason < 0) {
        throw ComputeError(
            "a linear solve (-ksp_) stopped after {} iterations ({}) at a relative residual of "
            "{:.1e}; raise -ksp_max_it, or try another -ksp_type or -pc_type",
            iterations, KSPConvergedReasons[reason], relative_residual());
      }
    }
    return solution;
  }

  /// An iteration reports on a preconditioned residual, and preonly on none: test the true one.
  [[nodiscard]] Block checked(const BlockView& rhs) const {
    Block solution = unchecked(rhs, false);
    const Block residual = multiply(matrix_, solution) - rhs;
    Matrix squares(3, rhs.cols());
    squares << residual.colwise().squaredNorm(), rhs.colwise().squaredNorm(),
        (row_sizes_.asDiagonal() * solution).colwise().squaredNorm();
    sum_in_place(comm_, squares);
    for (const auto& norms : squares.cwiseSqrt().colwise()) {
      if (norms[0] <= 10 * loosest_tolerance * norms[1] + 1e-12 * norms[2]) continue;
      throw ComputeError(
          "a linear solve left a relative residual of {:.1e}; -ksp_type and -pc_type must solve "
          "accurately, so tighten -ksp_rtol, and use preonly with lu or cholesky alone",
          norms[0] / norms[1]);
    }
    return solution;
  }

  OwnedMat matrix_;
  MPI_Comm comm_;
  bool symmetric_;
  bool direct_ = false;
  Vector row_sizes_;
  OwnedKSP ksp_;
  OwnedVec x_;
  OwnedVec b_;
  mutable std::unique_ptr<Solver> transposed_;
};

}  // namespace

bool user_chose_solver() {
  double tolerance = default_tolerance;
  if (PetscOptionsGetReal(nullptr, nullptr, "-ksp_rtol", &tolerance, nullptr) != 0 ||
      !(tolerance > 0 && tolerance <= loosest_tolerance)) {
    throw InputError(
        "-ksp_rtol must be positive and at most {}: the error estimates take solves "
        "to be exact",
        loosest_tolerance);
  }
  return !(text_option("-ksp_type") + text_option("-pc_type") +
           text_option("-pc_factor_mat_solver_type"))
              .empty();
}

std::unique_ptr<Solver> make_ksp_solver(Mat matrix, Structure structure, KspMethod method) {
  return std::make_unique<KspSolver>(matrix, structure, method);
}

}  // namespace backcast
