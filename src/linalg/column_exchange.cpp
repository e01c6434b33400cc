#include "column_exchange.hpp"

namespace backcast {

/// A block for each rank, end to end.
struct ColumnExchange::Parcels {
  std::vector<int> counts;
  std::vector<int> starts{0};
  std::vector<std::array<Index, 2>> shapes;
  Vector data;

  void add(Index rows, Index columns) {
    shapes.push_back({rows, columns});
    counts.push_back(static_cast<int>(rows * columns));
    starts.push_back(starts.back() + counts.back());
  }

  Eigen::Map<Block> operator[](int rank) {
    return {data.data() + starts[rank], shapes[rank][0], shapes[rank][1]};
  }

  void send(MPI_Comm comm, Parcels& target) const {
    MPI_Alltoallv(data.data(), counts.data(), starts.data(), MPI_DOUBLE, target.data.data(),
                  target.counts.data(), target.starts.data(), MPI_DOUBLE, comm);
  }
};

ColumnExchange::ColumnExchange(MPI_Comm comm, std::vector<std::vector<Node>> rows, Index size,
                               int stride)
    : comm_(comm),
      rows_(std::move(rows)),
      size_(size),
      stride_(std::max<int>(stride, size_of(comm) / block_width)),
      holders_(std::min<int>((size_of(comm) - 1) / stride_ + 1, block_width)) {}

Share ColumnExchange::columns_of(int rank, Index total) const {
  if (rank % stride_ != 0 || rank / stride_ >= holders_) return {};
  return even_share(total, rank / stride_, holders_);
}

ColumnExchange::Parcels ColumnExchange::by_columns(Index total) const {
  Parcels parcels;
  const Index own_rows = std::ssize(rows_[rank_of(comm_)]);
  for (int rank = 0; rank < std::ssize(rows_); ++rank) {
    parcels.add(own_rows, columns_of(rank, total).count);
  }
  parcels.data.resize(parcels.starts.back());
  return parcels;
}

ColumnExchange::Parcels ColumnExchange::by_rows(Index total) const {
  Parcels parcels;
  const Index own_columns = columns_of(rank_of(comm_), total).count;
  for (const std::vector<Node>& rows : rows_) parcels.add(std::ssize(rows), own_columns);
  parcels.data.resize(parcels.starts.back());
  return parcels;
}

Block ColumnExchange::collect(const BlockView& local) const {
  Parcels sent = by_columns(local.cols());
  Parcels received = by_rows(local.cols());
  for (int rank = 0; rank < std::ssize(rows_); ++rank) {
    const Share columns = columns_of(rank, local.cols());
    sent[rank] = local.middleCols(columns.first, columns.count);
  }
  sent.send(comm_, received);
  Block whole = Block::Zero(size_, received[0].cols());
  for (int rank = 0; rank < std::ssize(rows_); ++rank) {
    const auto parcel = received[rank];
    for (Index i = 0; i < parcel.rows(); ++i) whole.row(rows_[rank][i]) += parcel.row(i);
  }
  return whole;
}

Block ColumnExchange::distribute(const BlockView& whole, Index total) const {
  Parcels sent = by_rows(total);
  Parcels received = by_columns(total);
  for (int rank = 0; rank < std::ssize(rows_); ++rank) {
    auto parcel = sent[rank];
    for (Index i = 0; i < parcel.rows(); ++i) parcel.row(i) = whole.row(rows_[rank][i]);
  }
  sent.send(comm_, received);
  Block local(received[0].rows(), total);
  for (int rank = 0; rank < std::ssize(rows_); ++rank) {
    const Share columns = columns_of(rank, total);
    local.middleCols(columns.first, columns.count) = received[rank];
  }
  return local;
}

}  // namespace backcast
