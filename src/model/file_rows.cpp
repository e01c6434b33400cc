#include "backcast/model/file_rows.hpp"

#include "backcast/fem/sharing.hpp"

namespace backcast {

FileRows::FileRows(MPI_Comm comm, Index total, const Action& to_unknowns)
    : comm_(comm), total_(total) {
  const Share share = even_share(comm, total);
  Block numbers(share.count, 1);
  for (Index i = 0; i < share.count; ++i) numbers(i, 0) = static_cast<double>(share.first + i);
  if (to_unknowns) numbers = to_unknowns(numbers);
  mine_ = numbers.rows();
  std::vector<std::vector<Index>> requests(size_of(comm));
  requests[0].assign(numbers.data(), numbers.data() + mine_);
  wanted_ = exchange(comm, std::move(requests));
}

Block FileRows::scatter(const Matrix& whole) const {
  const Index columns = max_over(comm_, rank_of(comm_) == 0 ? whole.cols() : 0);
  Block mine(mine_, columns);
  for (Index first = 0; first < columns; first += block_width) {
    const Index count = std::min(block_width, columns - first);
    std::vector<std::vector<double>> parts;
    for (const std::vector<Index>& rows : wanted_) {
      double* const part = parts.emplace_back(rows.size() * count).data();
      if (rows.empty()) continue;
      Block::Map(part, std::ssize(rows), count) = whole(rows, Eigen::seqN(first, count));
    }
    mine.middleCols(first, count) =
        Block::Map(exchange(comm_, std::move(parts))[0].data(), mine_, count);
  }
  return mine;
}

SparseRows FileRows::scatter(const SparseRows& whole) const {
  std::vector<std::vector<Eigen::Triplet<double, PetscInt>>> parts;
  for (const std::vector<Index>& rows : wanted_) {
    auto& part = parts.emplace_back();
    for (Index i = 0; i < std::ssize(rows); ++i) {
      for (SparseRows::InnerIterator entry(whole, rows[i]); entry; ++entry) {
        part.emplace_back(i, entry.col(), entry.value());
      }
    }
  }
  parts = exchange(comm_, std::move(parts));
  SparseRows mine(mine_, max_over(comm_, rank_of(comm_) == 0 ? whole.cols() : 0));
  mine.setFromTriplets(parts[0].begin(), parts[0].end());
  return mine;
}

}  // namespace backcast
