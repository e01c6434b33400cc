#include "backcast/model/compatibility.hpp"

#include <slepceps.h>

#include "backcast/linalg/dense.hpp"
#include "backcast/linalg/shell.hpp"
#include "backcast/model/factor_prior.hpp"
#include "backcast/petsc/ledger.hpp"

namespace backcast {
namespace {

constexpr Index most_exact_columns = 500;

Compatibility from_half(const Matrix& half) {
  const double norm = singular_values(half)[0];
  const double largest = symmetric_eigen(half + half.transpose()).values.maxCoeff();
  return {.violation = largest > 0 ? largest / norm : 0};
}

// With [A L, E L] = Q [R1, R2], A Gamma E^T is Q R1 R2^T Q^T.
Matrix half_in_span(const System& system, const Block& factor) {
  const Matrix mine = beside(multiply(system.a, factor), multiply(system.e, factor));
  const Matrix r = triangular_factor(gather(system.comm(), triangular_factor(mine)));
  return product_nt(r.leftCols(factor.cols()), r.rightCols(factor.cols()));
}

// left Gamma right^T, applied to a block.
Block sandwich(Mat left, const Prior& prior, Mat right, const BlockView& block) {
  return multiply(left, prior.apply(multiply_transpose(right, block)));
}

// By a few power steps, which is enough for a scale.
double norm_of_half(const System& system, const Prior& prior) {
  Block vector = Random{}.normal_block(owned_rows(system.a), {0, 1});
  double norm = 1;
  for (int step = 0; step < 7 && norm > 0; ++step) {
    const auto [left, right] = step % 2 == 0 ? std::pair<Mat, Mat>(system.a, system.e)
                                             : std::pair<Mat, Mat>(system.e, system.a);
    vector = sandwich(left, prior, right, vector / norm);
    norm = std::sqrt(sum_over(system.comm(), vector.squaredNorm()));
  }
  return norm;
}

// The eigenvalues of a compatible S crowd at zero, where no single one converges. But every Ritz
// value is a lower bound, so the best of a limited run is the answer, with its residual.
Compatibility by_iteration(const System& system, const Prior& prior) {
  const double norm = norm_of_half(system, prior);
  if (norm == 0) return {};
  const OwnedMat shell =
      symmetric_operator(system.comm(), owned_rows(system.a).count, [&](const BlockView& block) {
        return Block((sandwich(system.a, prior, system.e, block) +
                      sandwich(system.e, prior, system.a, block)) /
                     norm);
      });
  const auto watch = [](EPS /*eps*/, PetscScalar value, PetscScalar /*imaginary*/,
                        PetscReal residual, PetscReal* error, void* context) {
    Compatibility& best = *static_cast<Compatibility*>(context);
    if (value > best.violation) best = {value, residual};
    *error = value > Compatibility::tolerance && residual < 1e-2 * value ? 0 : residual;
    return PetscErrorCode{};
  };
  Compatibility best{.violation = -INFINITY};
  Owned<EPS, EPSDestroy> eps;
  check(EPSCreate(system.comm(), eps.out()));
  check(EPSSetOptionsPrefix(eps, "compatibility_"));
  check(EPSSetOperators(eps, shell, nullptr));
  check(EPSSetProblemType(eps, EPS_HEP));
  check(EPSSetDimensions(eps, 1, 40, PETSC_DEFAULT));
  check(EPSSetTolerances(eps, Compatibility::tolerance, 8));
  check(EPSSetFromOptions(eps));
  check(EPSSetWhichEigenpairs(eps, EPS_LARGEST_REAL));
  check(EPSSetConvergenceTestFunction(eps, watch, &best, nullptr));
  check(EPSSolve(eps));
  EPSConvergedReason reason{};
  check(EPSGetConvergedReason(eps, &reason));
  if ((reason <= 0 && reason != EPS_DIVERGED_ITS) || !std::isfinite(best.violation)) {
    throw ComputeError(
        "the compatibility check failed ({}); use -compatibility_eps_type krylovschur",
        EPSConvergedReasons[reason]);
  }
  return {std::max(best.violation, 0.), best.residual};
}

}  // namespace

Compatibility check_compatibility(const System& system, const Prior& prior) {
  // Such a prior has the system's own modes, and none of them grows.
  if (system.decaying && prior.modal_variance()) return {};
  const Phase phase("compatibility");
  const Index unknowns = global_rows(system.a);
  const auto* const given = dynamic_cast<const FactorPrior*>(&prior);
  Compatibility result;
  if (given != nullptr && given->factor().cols() <= most_exact_columns) {
    result = from_half(half_in_span(system, given->factor()));
  } else if (unknowns <= most_exact_columns) {
    const Share rows = owned_rows(system.a);
    const Block identity = Block::Identity(unknowns, unknowns).middleRows(rows.first, rows.count);
    result = from_half(gather(system.comm(), sandwich(system.a, prior, system.e, identity)));
  } else {
    result = by_iteration(system, prior);
  }
  broadcast(system.comm(), std::span(&result, 1));
  return result;
}

}  // namespace backcast
