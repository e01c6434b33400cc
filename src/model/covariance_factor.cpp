#include "covariance_factor.hpp"

#include <Eigen/SparseCholesky>
#include <optional>

#include "backcast/linalg/dense.hpp"

namespace backcast {
namespace {

// In a correlation, what single precision or seven printed digits can account for.
constexpr double file_rounding = 1e-6;

std::optional<Matrix> correlation_factor(const Matrix& correlation) {
  try {
    return cholesky(correlation);
  } catch (const ComputeError&) {
    const auto [values, vectors] = symmetric_eigen(correlation);
    const double largest = values.maxCoeff();
    if (values[0] < -file_rounding * largest) return std::nullopt;
    const Index rank = count_above(values, 1e-15 * largest);
    return vectors.rightCols(rank) * values.tail(rank).cwiseSqrt().asDiagonal();
  }
}

// The least shift that makes it definite stands in for pivoting, which would fill the factor.
std::optional<SparseRows> correlation_factor(const SparseRows& correlation) {
  using WideColumns = Eigen::SparseMatrix<double, Eigen::ColMajor, std::int64_t>;
  const WideColumns matrix = correlation;
  Eigen::SimplicialLLT<WideColumns> cholesky;
  cholesky.analyzePattern(matrix);
  for (const double shift : {0., 1e-14, 1e-10, file_rounding}) {
    cholesky.setShift(shift).factorize(matrix);
    if (cholesky.info() != Eigen::Success) continue;
    const WideColumns& lower = cholesky.matrixL().nestedExpression();
    if (lower.nonZeros() >= PETSC_MAX_INT) {
      throw InputError(
          "the covariance's factor is beyond this PETSc's indices; give a factor of "
          "it, with -prior_type factor");
    }
    return SparseRows(WideColumns(cholesky.permutationPinv() * lower));
  }
  return std::nullopt;
}

Vector absolute_row_sums(const auto& matrix) {
  return matrix.cwiseAbs() * Vector::Ones(matrix.cols());
}

double largest_entry(const Matrix& matrix) { return matrix.lpNorm<Eigen::Infinity>(); }
double largest_entry(const SparseRows& matrix) { return largest_entry(Matrix(matrix.coeffs())); }

// A covariance that was computed, say from a Lyapunov equation, has errors of the size of its
// largest entries' rounding. Its smallest variances then mean nothing, and get a floor.
template <class Kind>
Kind scaled_factor(const Kind& covariance, const std::string& source) {
  const Vector variances = covariance.diagonal();
  const Vector sizes = absolute_row_sums(covariance) + absolute_row_sums(covariance.transpose());
  if (sizes.isZero(0)) throw InputError("{}: the covariance is zero; give one that is not", source);
  bool symmetric = true;
  for (const double floor : {0., 1e-8, 1e-4}) {
    const Vector std = variances.cwiseMax(0).cwiseMax(floor * variances.maxCoeff()).cwiseSqrt();
    if ((std.array() == 0 && sizes.array() > 0).any()) continue;
    const Vector scale = (std.array() > 0).select(std.cwiseInverse(), 0);
    const Kind correlation = scale.asDiagonal() * covariance * scale.asDiagonal();
    const Kind mirrored = correlation.transpose();
    symmetric = largest_entry(Kind(correlation - mirrored)) <= file_rounding;
    if (!symmetric) continue;
    if (const auto factor = correlation_factor(Kind((correlation + mirrored) / 2))) {
      return (sizes.array() > 0).select(std, 0).matrix().asDiagonal() * *factor;
    }
  }
  if (!symmetric) {
    throw InputError(
        "{}: the covariance is not symmetric; give both its triangles, and not a "
        "factor of it",
        source);
  }
  throw InputError(
      "{}: the covariance is indefinite; it must be positive semidefinite, and "
      "written with at least 7 digits",
      source);
}

}  // namespace

Matrix covariance_factor(const Matrix& covariance, const std::string& source) {
  return scaled_factor(covariance, source);
}

SparseRows covariance_factor(const SparseRows& covariance, const std::string& source) {
  return scaled_factor(covariance, source);
}

}  // namespace backcast
