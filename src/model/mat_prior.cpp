#include "backcast/model/mat_prior.hpp"

namespace backcast {

MatPrior::MatPrior(Mat factor, std::optional<Vector> variance)
    : factor_(OwnedMat::share(factor)), variance_(std::move(variance)) {
  PetscInt columns = 0;
  check(MatGetLocalSize(factor, nullptr, &columns));
  identity_ = make_identity(comm_of(factor), columns);
}

Block MatPrior::root(const BlockView& white) const { return multiply(factor_, white); }

Block MatPrior::root_transpose(const BlockView& dual) const {
  return multiply_transpose(factor_, dual);
}

Block MatPrior::white_noise(const Random& random, Share draws) const {
  return random.normal_block(owned_rows(identity_), draws);
}

std::optional<Variance> MatPrior::variance(double /*tolerance*/) const {
  if (!variance_) return std::nullopt;
  return Variance{*variance_};
}

std::unique_ptr<Prior> sparse_factor_prior(MPI_Comm comm, const SparseRows& rows) {
  const OwnedMat factor = make_sparse(comm, rows);
  return std::make_unique<MatPrior>(factor, rows.cwiseAbs2() * Vector::Ones(rows.cols()));
}

}  // namespace backcast
