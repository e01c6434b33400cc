#include "backcast/propagate/galerkin.hpp"

#include "backcast/linalg/dense.hpp"
#include "backcast/model/factor_prior.hpp"

namespace backcast {
namespace {

// The trial states that go with the adjoint states V are V if E is definite, and else E^T V.
// Either way V is made orthonormal so that V^T E (trial states) = I.
Action metric_of(const System& system) {
  return [&system](const BlockView& block) {
    if (system.definite_e) return multiply(system.e, block);
    return multiply(system.e, multiply_transpose(system.e, block));
  };
}

// Adds new last columns and new last rows, which overlap in the corner, to a square matrix.
void border(Matrix& matrix, const Matrix& columns, const Matrix& rows) {
  matrix.conservativeResize(columns.rows(), columns.rows());
  matrix.bottomRows(rows.rows()) = rows;
  matrix.rightCols(columns.cols()) = columns;
}

}  // namespace

PriorRestriction::PriorRestriction(const Problem& problem)
    : problem_(problem),
      modal_variance_(problem.prior.modal_variance()),
      image_(problem.comm(), problem.prior_mean.size()),
      start_(0, 1) {
  if (const auto* explicit_factor = dynamic_cast<const FactorPrior*>(&problem.prior)) {
    image_.append(explicit_factor->factor());
    factor_ = &image_.last_block();
    gram_.resize(0, factor_->cols());
  }
}

void PriorRestriction::add(const BlockView& dual) {
  const Vector departure = problem_.prior_mean - problem_.system.rest;
  start_ = stack(start_, any_rank(problem_.comm(), !departure.isZero(0))
                             ? inner(problem_.comm(), dual, Block(departure))
                             : Matrix::Zero(dual.cols(), 1));
  if (factor_ != nullptr) {
    gram_ = stack(gram_, image_.inner(dual).transpose());
  } else if (!modal_variance_) {
    image_.append(problem_.prior.apply(dual));
    const Matrix columns = image_.inner(dual);
    border(gram_, columns, columns.transpose());
  }
}

Projection PriorRestriction::project(const Columns& basis, const Matrix& rotation,
                                     Dynamics dynamics) const {
  Projection result{.response = response_of(dynamics), .start = product_tn(rotation, start_)};
  result.adjoint = [span = Span{basis, rotation}](const Matrix& small) {
    return span.combine(small);
  };
  result.complete = result.converged = basis.count() == global_rows(problem_.system.a);
  if (modal_variance_) {
    const Vector std = (-dynamics.a.diagonal()).unaryExpr(modal_variance_).cwiseSqrt();
    result.prior_root = std.asDiagonal();
    result.lift = {basis, rotation * std.asDiagonal()};
  } else if (factor_ != nullptr) {
    Matrix seen = gram_.rows() < gram_.cols() ? orthonormal_factor(gram_.transpose())
                                              : Matrix::Identity(gram_.cols(), gram_.cols());
    broadcast(basis.comm(), seen);
    result.prior_root = product_tn(rotation, product(gram_, seen));
    result.lift = {image_, std::move(seen)};
  } else {
    // Scaled to a unit diagonal, so that columns of small variance keep their digits.
    const Vector variances = gram_.diagonal();
    const Vector scale = (variances.array() > 0).select(variances.cwiseSqrt().cwiseInverse(), 0);
    const SymmetricEigen modes = symmetric_eigen(scale.asDiagonal() * gram_ * scale.asDiagonal());
    const Index rank = count_above(modes.values, 1e-15 * modes.values.norm());
    Matrix whitening = scale.asDiagonal() * modes.vectors.rightCols(rank) *
                       modes.values.tail(rank).cwiseSqrt().cwiseInverse().asDiagonal();
    broadcast(basis.comm(), whitening);
    result.prior_root = product_tn(rotation, product(gram_, whitening));
    result.lift = {image_, std::move(whitening)};
  }
  result.dynamics = std::move(dynamics);
  return result;
}

Galerkin::Galerkin(const Problem& problem)
    : system_(problem.system),
      basis_(problem.comm(), problem.prior_mean.size(), metric_of(problem.system)),
      prior_(problem),
      dynamics_{Matrix(), Matrix(problem.system.sensors.count(), 0)} {}

Block Galerkin::extend(Block candidates, bool lanczos) {
  Block dual = basis_.extend(std::move(candidates), lanczos);
  if (dual.cols() == 0) return dual;
  const Columns& all = basis_.columns();
  const Block& added = all.last_block();
  if (!system_.definite_e) dual = multiply_transpose(system_.e, added);
  const Block& trial = system_.definite_e ? added : dual;

  const Matrix columns = all.inner(multiply(system_.a, trial));
  Matrix rows = columns;
  if (!system_.symmetric) {
    const Block adjoint_rate = multiply_transpose(system_.a, added);
    rows = all.inner(system_.definite_e ? adjoint_rate : multiply(system_.e, adjoint_rate));
  }
  border(dynamics_.a, columns, rows.transpose());
  dynamics_.c = beside(dynamics_.c, system_.sensors.apply(system_.comm(), trial));
  prior_.add(dual);
  return dual;
}

Projection Galerkin::project() const {
  if (!system_.symmetric) {
    return prior_.project(basis_.columns(), Matrix::Identity(size(), size()), dynamics_);
  }
  SymmetricEigen modes = symmetric_eigen(dynamics_.a);
  broadcast(system_.comm(), modes.vectors);
  if (system_.decaying) modes.values = modes.values.cwiseMin(0);
  return prior_.project(basis_.columns(), modes.vectors,
                        {modes.values.asDiagonal(), product(dynamics_.c, modes.vectors)});
}

}  // namespace backcast
