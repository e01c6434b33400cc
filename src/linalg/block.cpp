#include "backcast/linalg/block.hpp"

#include <cblas.h>

#include <algorithm>

#include "thin_product.hpp"

namespace backcast {
namespace {

int blas_size(Index size) { return static_cast<int>(size); }

int blas_stride(Index stride) { return static_cast<int>(std::max<Index>(stride, 1)); }

std::span<const double> extent_of(const BlockView& block) {
  return {block.data(), static_cast<std::size_t>(block.rows() * block.outerStride())};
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

void add_inner(Eigen::Ref<Matrix> target, const BlockView& a, const BlockView& b) {
  if (std::min(a.cols(), b.cols()) <= thin_width) {
    return add_thin_product({b.cols(), a.cols(), a.rows(), target.data(), target.outerStride(),
                             b.data(), 1, b.outerStride(), a.data(), a.outerStride(),
                             extent_of(a)});
  }
  cblas_dgemm(CblasColMajor, CblasNoTrans, CblasTrans, blas_size(a.cols()), blas_size(b.cols()),
              blas_size(a.rows()), 1, a.data(), blas_stride(a.outerStride()), b.data(),
              blas_stride(b.outerStride()), 1, target.data(), blas_stride(target.outerStride()));
}

void add_product(Eigen::Ref<Block> target, const BlockView& block, const BlockView& small) {
  if (std::min(small.rows(), small.cols()) <= thin_width) {
    return add_thin_product({block.rows(), small.cols(), small.rows(), target.data(),
                             target.outerStride(), block.data(), block.outerStride(), 1,
                             small.data(), small.outerStride(), extent_of(block)});
  }
  cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, blas_size(block.rows()),
              blas_size(small.cols()), blas_size(small.rows()), 1, block.data(),
              blas_stride(block.outerStride()), small.data(), blas_stride(small.outerStride()), 1,
              target.data(), blas_stride(target.outerStride()));
}

Matrix inner(MPI_Comm comm, const BlockView& a, const BlockView& b) {
  Matrix result = Matrix::Zero(a.cols(), b.cols());
  add_inner(result, a, b);
  sum_in_place(comm, result);
  return result;
}

Block combine(const BlockView& block, const Matrix& small) {
  Block result = Block::Zero(block.rows(), small.cols());
  add_product(result, block, Block(small));
  return result;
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
