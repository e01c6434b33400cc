#include "backcast/linalg/block.hpp"

#include <cblas.h>

#include <algorithm>

namespace backcast {
namespace {

int blas_size(Index size) { return static_cast<int>(size); }

int blas_stride(Index stride) { return static_cast<int>(std::max<Index>(stride, 1)); }

void multiply_into(Eigen::Ref<Block>& target, double keep, double weight, const BlockView& block,
                   const Matrix& small) {
  cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasTrans, blas_size(block.rows()),
              blas_size(small.cols()), blas_size(small.rows()), weight, block.data(),
              blas_stride(block.outerStride()), small.data(), blas_stride(small.rows()), keep,
              target.data(), blas_stride(target.outerStride()));
}

}  // namespace

void sum_in_place(MPI_Comm comm, Matrix& matrix) {
  MPI_Allreduce(MPI_IN_PLACE, matrix.data(), static_cast<int>(matrix.size()), MPI_DOUBLE, MPI_SUM,
                comm);
}

void broadcast(MPI_Comm comm, Matrix& matrix) {
  std::array shape{matrix.rows(), matrix.cols()};
  broadcast(comm, std::span<Index>(shape));
  matrix.resize(shape[0], shape[1]);
  broadcast(comm, std::span(matrix.data(), static_cast<std::size_t>(matrix.size())));
}

Matrix inner(MPI_Comm comm, const BlockView& a, const BlockView& b) {
  Matrix result = Matrix::Zero(a.cols(), b.cols());
  if (a.size() > 0 && b.size() > 0) {
    cblas_dgemm(CblasColMajor, CblasNoTrans, CblasTrans, blas_size(a.cols()), blas_size(b.cols()),
                blas_size(a.rows()), 1, a.data(), blas_stride(a.outerStride()), b.data(),
                blas_stride(b.outerStride()), 0, result.data(), blas_stride(a.cols()));
  }
  sum_in_place(comm, result);
  return result;
}

Block combine(const BlockView& block, const Matrix& small) {
  if (block.size() == 0 || small.size() == 0) return Block::Zero(block.rows(), small.cols());
  Block result(block.rows(), small.cols());
  Eigen::Ref<Block> target = result;
  multiply_into(target, 0, 1, block, small);
  return result;
}

void add_combination(Eigen::Ref<Block> target, double weight, const BlockView& block,
                     const Matrix& small) {
  if (block.size() > 0 && small.size() > 0) multiply_into(target, 1, weight, block, small);
}

Matrix gather(MPI_Comm comm, const BlockView& block) {
  Matrix whole = Matrix::Zero(sum_over(comm, block.rows()), block.cols());
  whole.middleRows(offset_of(comm, block.rows()), block.rows()) = block;
  sum_in_place(comm, whole);
  return whole;
}

Matrix Functionals::apply(MPI_Comm comm, const BlockView& block) const {
  Matrix values = local * block;
  sum_in_place(comm, values);
  return values;
}

Block Functionals::columns(Index first, Index count) const {
  Block result = Block::Zero(local.cols(), count);
  for (Index j = 0; j < count; ++j) {
    for (SparseRows::InnerIterator entry(local, first + j); entry; ++entry) {
      result(entry.col(), j) = entry.value();
    }
  }
  return result;
}

}  // namespace backcast
