#include "backcast/infer/posterior_covariance.hpp"

#include "backcast/model/factor_prior.hpp"

namespace backcast {
namespace {

// M Gamma M^T, where M = I + change duals^T turns the prior's draws into the posterior's. What
// cancels is an amplitude and not a variance, so half as many digits are lost.
class Updated final : public Prior {
 public:
  Updated(const Prior& prior, Columns change, Columns duals)
      : prior_(prior), change_(std::move(change)), duals_(std::move(duals)) {}

  [[nodiscard]] Mat metric() const override { return prior_.metric(); }
  [[nodiscard]] Block root(const BlockView& white) const override {
    return update(prior_.root(white));
  }
  [[nodiscard]] Block root_transpose(const BlockView& dual) const override {
    return prior_.root_transpose(update_transpose(dual));
  }
  [[nodiscard]] Block apply(const BlockView& dual) const override {
    return update(prior_.apply(update_transpose(dual)));
  }
  [[nodiscard]] Block white_noise(const Random& random, Share draws) const override {
    return prior_.white_noise(random, draws);
  }
  [[nodiscard]] std::optional<Variance> variance(double /*tolerance*/) const override {
    return std::nullopt;
  }

 private:
  [[nodiscard]] Block update(const Block& states) const {
    return states + change_.combine(duals_.inner(states));
  }
  [[nodiscard]] Block update_transpose(const BlockView& dual) const {
    return dual + duals_.combine(change_.inner(dual));
  }

  const Prior& prior_;
  Columns change_;
  Columns duals_;
};

}  // namespace

std::unique_ptr<Prior> posterior_covariance(const Problem& problem, const Projection& projection,
                                            const Update& update) {
  const MPI_Comm comm = problem.comm();
  const Matrix change = product(update.directions, update.spread) - update.directions;
  if (projection.complete) {
    const Matrix root =
        Matrix::Identity(change.rows(), change.rows()) + product_nt(change, update.directions);
    return std::make_unique<FactorPrior>(comm, projection.lift.combine(root));
  }
  return std::make_unique<Updated>(
      problem.prior, Columns(comm, projection.lift.combine(change)),
      Columns(comm, multiply_transpose(problem.system.e, projection.adjoint(update.duals))));
}

}  // namespace backcast
