#include "backcast/propagate/projection.hpp"

#include "backcast/linalg/dense.hpp"
#include "backcast/propagate/timeline.hpp"

namespace backcast {

Block Span::combine(const Matrix& small) const {
  return columns.combine(product(coefficients, small));
}

Matrix Span::at(const Functionals& functionals) const {
  return product(columns.at(functionals), coefficients);
}

Span Span::sampled(const Functionals& functionals) const {
  return {Columns(MPI_COMM_SELF, Block(columns.at(functionals))), coefficients};
}

Vector Projection::predict(const Observations& observations, const Vector& z) const {
  return Timeline(observations).predict(response.to(start + product(prior_root, z)));
}

}  // namespace backcast
