#pragma once

#include "backcast/linalg/matrix.hpp"

// Small dense algebra through BLAS and LAPACK. Nothing here communicates.
namespace backcast {

using MatrixView = Eigen::Ref<const Matrix>;

Matrix product(const MatrixView& a, const MatrixView& b);     ///< a b
Matrix product_tn(const MatrixView& a, const MatrixView& b);  ///< a^T b
Matrix product_nt(const MatrixView& a, const MatrixView& b);  ///< a b^T

Matrix stack(const MatrixView& top, const MatrixView& bottom);
Matrix beside(const MatrixView& left, const MatrixView& right);

/// a^-1 b. Throws a ComputeError if a is singular.
Matrix solve(Matrix a, Matrix b);

/// R of a = Q R, with at most as many rows as columns.
Matrix triangular_factor(Matrix a);

/// Q of a = Q R, with at most as many columns as rows.
Matrix orthonormal_factor(Matrix a);

/// The lower triangular L of a = L L^T. Throws a ComputeError if there is none.
Matrix cholesky(Matrix a);

/// a = left diag(values) right^T, thin, with decreasing values.
struct Svd {
  Matrix left;
  Vector values;
  Matrix right;
};
Svd svd(Matrix a);
Vector singular_values(Matrix a);

/// a = vectors diag(values) vectors^T, with increasing values.
struct SymmetricEigen {
  Vector values;
  Matrix vectors;
};
SymmetricEigen symmetric_eigen(Matrix a);

/// Of a x = value b x for a positive definite b, in which the vectors are orthonormal.
SymmetricEigen symmetric_eigen(Matrix a, Matrix b);

Eigen::VectorXcd eigenvalues(Matrix a);

/// How many of the decreasing values exceed the threshold.
Index count_above(const Vector& values, double threshold);

}  // namespace backcast
