#include "backcast/model/factor_prior.hpp"

#include "backcast/linalg/block.hpp"

namespace backcast {

FactorPrior::FactorPrior(MPI_Comm comm, Block factor)
    : factor_(std::move(factor)),
      identity_(make_identity(comm, even_share(comm, factor_.cols()).count)) {}

Block FactorPrior::root(const BlockView& white) const {
  return combine(factor_, gather(comm_of(identity_), white));
}

Block FactorPrior::root_transpose(const BlockView& dual) const {
  const Share mine = owned_rows(identity_);
  return inner(comm_of(identity_), factor_, dual).middleRows(mine.first, mine.count);
}

Block FactorPrior::white_noise(const Random& random, Share draws) const {
  return random.normal_block(owned_rows(identity_), draws);
}

std::optional<Variance> FactorPrior::variance(double /*tolerance*/) const {
  return Variance{.values = factor_.rowwise().squaredNorm()};
}

}  // namespace backcast
