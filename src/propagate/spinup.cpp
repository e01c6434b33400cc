#include "backcast/propagate/spinup.hpp"

#include "backcast/linalg/dense.hpp"
#include "backcast/model/factor_prior.hpp"
#include "backcast/model/power_prior.hpp"
#include "backcast/petsc/ledger.hpp"
#include "backcast/propagate/adi.hpp"
#include "backcast/propagate/dense_system.hpp"
#include "backcast/propagate/poles.hpp"

namespace backcast {
namespace {

Block stationary_factor(const System& system, Block inputs, bool dense) {
  if (!dense) return adi_factor(system, std::move(inputs));
  const Phase phase("prior");
  require_dense_size(system);
  const Matrix b = gather(system.comm(), inputs);
  SymmetricEigen modes;
  Dynamics dual;
  if (system.symmetric) {
    modes = all_modes(system);
    dual = {modes.values.asDiagonal(), product_tn(b, modes.vectors)};
  } else {
    const Matrix e = whole_matrix(system.e);
    dual = {solve(e, whole_matrix(system.a)).transpose(), solve(e, b).transpose()};
  }
  if (!dual.is_stable()) {
    throw InputError(
        "the spin-up prior needs a stable system, and an eigenvalue has real part {:.3g}; choose "
        "another -prior_type, with -method olr, tlbt or bth",
        dual.abscissa());
  }
  Matrix factor = gramian_factor(dual).transpose();
  if (system.symmetric) factor = product(modes.vectors, factor);
  broadcast(system.comm(), factor);
  return own_rows(system, factor);
}

Block factor_of(const System& system, const Prior& prior) {
  if (const auto* given = dynamic_cast<const FactorPrior*>(&prior)) return given->factor();
  const Index unknowns = global_rows(system.a);
  if (unknowns > most_dense_unknowns) {
    throw InputError(
        "-prior_repair takes a prior of full rank up to {} unknowns; beyond that, give a factor or "
        "an ensemble",
        most_dense_unknowns);
  }
  const SymmetricEigen modes = symmetric_eigen(
      gather(system.comm(), prior.apply(own_rows(system, Matrix::Identity(unknowns, unknowns)))));
  Matrix factor = modes.vectors * modes.values.cwiseMax(0).cwiseSqrt().asDiagonal();
  broadcast(system.comm(), factor);
  return own_rows(system, factor);
}

}  // namespace

std::unique_ptr<Prior> spinup_prior(const System& system, bool dense) {
  if (static_cast<Mat>(system.b) == nullptr) {
    throw InputError(
        "-prior_input system needs the input matrix B; give -system_b, or use -prior_input "
        "identity");
  }
  return std::make_unique<FactorPrior>(system.comm(),
                                       stationary_factor(system, dense_rows(system.b), dense));
}

std::unique_ptr<Prior> white_spinup_prior(const System& system, const Diffusion* diffusion,
                                          bool dense) {
  const Share rows = owned_rows(system.a);
  Diffusion white{.mass = diffusion != nullptr ? OwnedMat::share(diffusion->mass)
                                               : make_identity(system.comm(), rows.count),
                  .mass_noise = [rows](const Random& random,
                                       Share draws) { return random.normal_block(rows, draws); },
                  .decay = 0};
  if (diffusion != nullptr) white.mass_noise = diffusion->mass_noise;
  if (dense) {
    require_dense_size(system);
    return std::make_unique<FactorPrior>(
        system.comm(),
        stationary_factor(system, own_rows(system, cholesky(whole_matrix(white.mass))), true));
  }
  // If A is symmetric and B B^T = E, the covariance is (-2 A)^-1.
  const Block probe = Random{}.normal_block(rows, {0, 1});
  const bool insulated = diffusion != nullptr && diffusion->singular && !(diffusion->decay > 0);
  if (system.decaying && !insulated &&
      !any_rank(system.comm(), multiply(system.e, probe) != multiply(white.mass, probe))) {
    white.stiffness = negated(system.a);
    return std::make_unique<PowerPrior>(white, std::sqrt(0.5), 1);
  }
  return adi_prior(system, white.mass, white.mass_noise);
}

std::unique_ptr<Prior> repaired_prior(const System& system, const Prior& prior, bool dense) {
  const MPI_Comm comm = system.comm();
  const Block factor = factor_of(system, prior);
  const Block rate = multiply(system.a, factor);
  const Block mass = multiply(system.e, factor);
  Basis basis(comm, factor.rows(), [](const BlockView& block) { return Block(block); });
  basis.extend(mass);
  basis.extend(rate);
  const Matrix half = product_nt(basis.columns().inner(rate), basis.columns().inner(mass));
  const SymmetricEigen drift = symmetric_eigen(half + half.transpose());
  const Index count = count_above(drift.values, 1e-15 * drift.values.norm());
  Matrix positive =
      drift.vectors.rightCols(count) * drift.values.tail(count).cwiseSqrt().asDiagonal();
  broadcast(comm, positive);
  const Block added = stationary_factor(system, basis.columns().combine(positive), dense);
  const double growth = sum_over(comm, added.squaredNorm()) / sum_over(comm, factor.squaredNorm());
  note(fmt::format("-prior_repair multiplied the trace of the prior covariance by {:.4g}.",
                   1 + growth));
  return std::make_unique<FactorPrior>(comm, beside(factor, added));
}

}  // namespace backcast
