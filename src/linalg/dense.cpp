#include "backcast/linalg/dense.hpp"

#include <cblas.h>

#include "lapack.hpp"

namespace backcast {
namespace {

Matrix general_product(const MatrixView& a, bool flip_a, const MatrixView& b, bool flip_b) {
  Matrix c = Matrix::Zero(flip_a ? a.cols() : a.rows(), flip_b ? b.rows() : b.cols());
  if (a.size() == 0 || b.size() == 0) return c;
  if (c.cols() == 1 && !flip_b) {  // dgemm would first copy all of a
    cblas_dgemv(CblasColMajor, flip_a ? CblasTrans : CblasNoTrans, static_cast<int>(a.rows()),
                static_cast<int>(a.cols()), 1, a.data(), static_cast<int>(a.outerStride()),
                b.data(), 1, 1, c.data(), 1);
    return c;
  }
  if (c.rows() <= 4 && !flip_a && !flip_b) {  // dgemm would spend its time copying b
    for (Index i = 0; i < c.rows(); ++i) {
      cblas_dgemv(CblasColMajor, CblasTrans, static_cast<int>(b.rows()), cols(c), 1, b.data(),
                  static_cast<int>(b.outerStride()), a.data() + i,
                  static_cast<int>(a.outerStride()), 1, c.data() + i, rows(c));
    }
    return c;
  }
  cblas_dgemm(CblasColMajor, flip_a ? CblasTrans : CblasNoTrans, flip_b ? CblasTrans : CblasNoTrans,
              rows(c), cols(c), static_cast<int>(flip_a ? a.rows() : a.cols()), 1, a.data(),
              static_cast<int>(a.outerStride()), b.data(), static_cast<int>(b.outerStride()), 1,
              c.data(), rows(c));
  return c;
}

}  // namespace

Matrix product(const MatrixView& a, const MatrixView& b) {
  return general_product(a, false, b, false);
}

Matrix product_tn(const MatrixView& a, const MatrixView& b) {
  return general_product(a, true, b, false);
}

Matrix product_nt(const MatrixView& a, const MatrixView& b) {
  return general_product(a, false, b, true);
}

Matrix stack(const MatrixView& top, const MatrixView& bottom) {
  Matrix result(top.rows() + bottom.rows(), top.cols());
  result.topRows(top.rows()) = top;
  result.bottomRows(bottom.rows()) = bottom;
  return result;
}

Matrix beside(const MatrixView& left, const MatrixView& right) {
  Matrix result(left.rows(), left.cols() + right.cols());
  result.leftCols(left.cols()) = left;
  result.rightCols(right.cols()) = right;
  return result;
}

Matrix solve(Matrix a, Matrix b) {
  if (b.size() == 0) return b;
  std::vector<lapack_int> pivots(a.rows());
  check_lapack(LAPACKE_dgesv(LAPACK_COL_MAJOR, rows(a), cols(b), a.data(), rows(a), pivots.data(),
                             b.data(), rows(b)),
               "dense solve");
  return b;
}

Matrix triangular_factor(Matrix a) {
  const int rank = std::min(rows(a), cols(a));
  if (rank > 0) {
    // The recursive dgeqrt is several times faster than dgeqrf on tall matrices.
    Matrix reflectors(std::min(rank, 32), rank);
    check_lapack(LAPACKE_dgeqrt(LAPACK_COL_MAJOR, rows(a), cols(a), rows(reflectors), a.data(),
                                rows(a), reflectors.data(), rows(reflectors)),
                 "QR factorisation");
  }
  return a.topRows(rank).triangularView<Eigen::Upper>();
}

Matrix orthonormal_factor(Matrix a) {
  const int rank = std::min(rows(a), cols(a));
  if (rank > 0) {
    Vector scales(rank);
    check_lapack(
        LAPACKE_dgeqrf(LAPACK_COL_MAJOR, rows(a), cols(a), a.data(), rows(a), scales.data()),
        "QR factorisation");
    check_lapack(
        LAPACKE_dorgqr(LAPACK_COL_MAJOR, rows(a), rank, rank, a.data(), rows(a), scales.data()),
        "QR factorisation");
  }
  return a.leftCols(rank);
}

Matrix cholesky(Matrix a) {
  if (a.size() == 0) return a;
  check_lapack(LAPACKE_dpotrf(LAPACK_COL_MAJOR, 'L', rows(a), a.data(), rows(a)),
               "Cholesky factorisation");
  return a.triangularView<Eigen::Lower>();
}

Svd svd(Matrix a) {
  const int rank = std::min(rows(a), cols(a));
  Svd result{Matrix(a.rows(), rank), Vector(rank), Matrix(rank, a.cols())};
  if (rank > 0) {
    check_lapack(LAPACKE_dgesdd(LAPACK_COL_MAJOR, 'S', rows(a), cols(a), a.data(), rows(a),
                                result.values.data(), result.left.data(), rows(a),
                                result.right.data(), rank),
                 "singular value decomposition");
  }
  result.right.transposeInPlace();
  return result;
}

Vector singular_values(Matrix a) {
  Vector values(std::min(a.rows(), a.cols()));
  if (values.size() > 0) {
    check_lapack(LAPACKE_dgesdd(LAPACK_COL_MAJOR, 'N', rows(a), cols(a), a.data(), rows(a),
                                values.data(), nullptr, 1, nullptr, 1),
                 "singular value decomposition");
  }
  return values;
}

SymmetricEigen symmetric_eigen(Matrix a) {
  Vector values(a.rows());
  if (a.size() > 0) {
    check_lapack(
        LAPACKE_dsyevd(LAPACK_COL_MAJOR, 'V', 'U', rows(a), a.data(), rows(a), values.data()),
        "symmetric eigenproblem");
  }
  return {std::move(values), std::move(a)};
}

SymmetricEigen symmetric_eigen(Matrix a, Matrix b) {
  Vector values(a.rows());
  check_lapack(LAPACKE_dsygvd(LAPACK_COL_MAJOR, 1, 'V', 'L', rows(a), a.data(), rows(a), b.data(),
                              rows(a), values.data()),
               "symmetric eigenproblem");
  return {std::move(values), std::move(a)};
}

Eigen::VectorXcd eigenvalues(Matrix a) {
  Vector real(a.rows());
  Vector imaginary(a.rows());
  if (a.size() > 0) {
    check_lapack(LAPACKE_dgeev(LAPACK_COL_MAJOR, 'N', 'N', rows(a), a.data(), rows(a), real.data(),
                               imaginary.data(), nullptr, 1, nullptr, 1),
                 "eigenproblem");
  }
  Eigen::VectorXcd values(a.rows());
  values.real() = real;
  values.imag() = imaginary;
  return values;
}

Index count_above(const Vector& values, double threshold) {
  return (values.array() > threshold).count();
}

}  // namespace backcast
