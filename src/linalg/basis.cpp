#include "backcast/linalg/basis.hpp"

#include "backcast/linalg/dense.hpp"
#include "backcast/linalg/memory.hpp"
#include "backcast/linalg/random.hpp"

namespace backcast {
namespace {

constexpr Index cached_rows = 512;    // of each block, that stay in cache together
constexpr double dependent = 1e-12;   // a candidate's share below which it adds nothing
constexpr double orthogonal = 1e-11;  // the largest inner product that is let stand
constexpr double gram_floor = 1e-12;  // what a Gram matrix resolves after cancellation
constexpr double single_pass = 1e-4;  // the smallest Gram eigenvalue that needs no second pass
constexpr int most_passes = 8;

}  // namespace

Columns::Columns(MPI_Comm comm, Block block) : Columns(comm, block.rows()) {
  append(std::move(block));
}

void Columns::append(Block block) {
  count_ += block.cols();
  blocks_.push_back(std::make_shared<const Block>(std::move(block)));
}

void Columns::for_each_block(const std::function<void(Index, const Block&)>& visit) const {
  Index first = 0;
  for (const auto& block : blocks_) {
    visit(first, *block);
    first += block->cols();
  }
}

Block Columns::middle(Index first, Index count) const {
  Block result(local_rows_, count);
  for_each_block([&](Index start, const Block& block) {
    const Index from = std::max(first, start);
    const Index shared = std::min(first + count, start + block.cols()) - from;
    if (shared > 0)
      result.middleCols(from - first, shared) = block.middleCols(from - start, shared);
  });
  return result;
}

Columns Columns::tail(std::size_t blocks) const {
  Columns result(comm_, local_rows_);
  for (std::size_t i = blocks_.size() - std::min(blocks, blocks_.size()); i < blocks_.size(); ++i) {
    result.blocks_.push_back(blocks_[i]);
    result.count_ += blocks_[i]->cols();
  }
  return result;
}

Matrix Columns::inner(const BlockView& block) const {
  Matrix result = Matrix::Zero(count_, block.cols());
  for (Index row = 0; row < local_rows_; row += cached_rows) {
    const Index rows = std::min(cached_rows, local_rows_ - row);
    Index first = 0;
    for (const auto& mine : blocks_) {
      add_inner(result.middleRows(first, mine->cols()), mine->middleRows(row, rows),
                block.middleRows(row, rows));
      first += mine->cols();
    }
  }
  sum_in_place(comm_, result);
  return result;
}

Matrix Columns::at(const Functionals& functionals) const {
  Matrix result(functionals.count(), count_);
  Index first = 0;
  for (const auto& mine : blocks_) {
    result.middleCols(first, mine->cols()) = functionals.apply(MPI_COMM_SELF, *mine);
    first += mine->cols();
  }
  sum_in_place(comm_, result);
  return result;
}

Block Columns::combine(const Matrix& small, Share rows) const {
  Block result(rows.count, small.cols());
  prefer_huge_pages(result.data(), result.size());
  const Block factors = small;
  for (Index row = 0; row < rows.count; row += cached_rows) {
    const Index count = std::min(cached_rows, rows.count - row);
    result.middleRows(row, count).setZero();
    Index first = 0;
    for (const auto& mine : blocks_) {
      add_product(result.middleRows(row, count), mine->middleRows(rows.first + row, count),
                  factors.middleRows(first, mine->cols()));
      first += mine->cols();
    }
  }
  return result;
}

Basis::Basis(MPI_Comm comm, Index local_rows, Action metric)
    : columns_(comm, local_rows), metric_(std::move(metric)), sketch_(Block::Zero(local_rows, 1)) {}

// Block Gram-Schmidt with the remainder's Gram matrix by Pythagoras, repeated until a pass
// cancels little (Carson, Lund, Rozloznik and Thomas, Linear Algebra Appl. 638, 2022).
Block Basis::extend(Block candidates, bool lanczos) {
  const MPI_Comm comm = columns_.comm();
  Block weighted = metric_(candidates);
  Matrix share;  // the original candidates, of unit length, in terms of the present ones
  for (int pass = 0; candidates.cols() > 0; ++pass) {
    if (pass == most_passes) throw ComputeError("a basis could not be made orthonormal");
    const bool recent_only = lanczos && pass == 0;
    Columns all = recent_only ? columns_.tail(2) : columns_;
    const Index known = all.count();
    const Index width = candidates.cols();
    all.append(std::move(candidates));
    const Matrix products = all.inner(std::exchange(weighted, {}));
    const Matrix overlap = products.topRows(known);
    const Vector length = products.bottomRows(width).diagonal().cwiseAbs().cwiseSqrt();
    const Vector scale = (length.array() > 0).select(length.cwiseInverse(), 0);
    const Matrix gram = products.bottomRows(width) - product_tn(overlap, overlap);
    const SymmetricEigen remainder =
        symmetric_eigen(scale.asDiagonal() * gram * scale.asDiagonal());
    const Vector norms = remainder.values.cwiseMax(gram_floor).cwiseSqrt();

    if (pass == 0) share = scale.asDiagonal();
    const Svd kept =
        svd(norms.asDiagonal() * product_tn(remainder.vectors, length.asDiagonal() * share));
    const Index rank = count_above(kept.values, dependent);
    share = kept.values.head(rank).asDiagonal();
    const Matrix normalise = product(scale.asDiagonal() * remainder.vectors,
                                     norms.cwiseInverse().asDiagonal() * kept.left.leftCols(rank));
    Matrix recipe = stack(-product(overlap, normalise), normalise);
    broadcast(comm, recipe);
    candidates = std::exchange(all, {}).combine(recipe);
    weighted = metric_(candidates);

    // A first pass magnifies what the basis lacks in orthogonality, block after block.
    const double leak = pass == 0 ? inner(comm, sketch_, weighted).norm() : 0;
    const bool done = remainder.values[0] > single_pass && leak < orthogonal;
    if (!any_rank(comm, !done)) break;
  }
  if (candidates.cols() > 0) {
    add_product(sketch_, candidates,
                Random{}.normal_block({columns_.count(), candidates.cols()}, {0, 1}));
    columns_.append(std::move(candidates));
  }
  return weighted;
}

}  // namespace backcast
