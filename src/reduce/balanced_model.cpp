#include "backcast/reduce/balanced_model.hpp"

#include "backcast/petsc/ledger.hpp"

namespace backcast {
namespace {

Block trial_basis(const System& system, const Projection& projection, Method method,
                  const Balancing& balancing, Index rank) {
  if (method == Method::pdbt) {  // its basis need not lie in the range of the prior
    const Block states = projection.adjoint(balancing.trial(rank));
    return system.definite_e ? states : multiply_transpose(system.e, states);
  }
  // W = Gamma S / sigma.
  return projection.lift.combine(product_tn(projection.prior_root, balancing.test(rank)) *
                                 balancing.hankel.values.head(rank).cwiseInverse().asDiagonal());
}

}  // namespace

BalancedModel balanced_model(const System& system, const Projection& projection, Method method,
                             const Balancing& balancing, Index rank) {
  const Phase phase("model");
  BalancedModel model{.dynamics = balancing.truncate(projection.dynamics.value(), rank),
                      .trial = trial_basis(system, projection, method, balancing, rank),
                      .test = projection.adjoint(balancing.test(rank))};
  if (static_cast<Mat>(system.b) != nullptr) {
    model.b = gather(system.comm(), multiply_transpose(system.b, model.test)).transpose();
    return model;
  }
  const Matrix drift = model.dynamics.a * balancing.hankel.values.head(rank).asDiagonal();
  const SymmetricEigen inputs = symmetric_eigen(-drift - drift.transpose());
  model.b = inputs.vectors * inputs.values.cwiseMax(0).cwiseSqrt().asDiagonal();
  return model;
}

}  // namespace backcast
