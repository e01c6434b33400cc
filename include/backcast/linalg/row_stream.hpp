#pragma once

#include "backcast/linalg/dense.hpp"

namespace backcast {

/// The triangular factor of a matrix that is too tall to hold, and arrives a few rows at a time.
class RowStream {
 public:
  explicit RowStream(Index columns) : buffer_(0, columns) {}

  void add(const Matrix& rows) {
    const Index capacity = buffer_.cols() + std::max<Index>(2048, 3 * buffer_.cols());
    if (filled_ + rows.rows() > buffer_.rows() && buffer_.rows() < capacity) {
      buffer_.conservativeResize(std::min(capacity, 3 * filled_ + rows.rows()), Eigen::NoChange);
    }
    for (Index done = 0; done < rows.rows();) {
      if (filled_ == buffer_.rows()) {
        const Matrix factor = finish();
        filled_ = factor.rows();
        buffer_.topRows(filled_) = factor;
      }
      const Index count = std::min(rows.rows() - done, buffer_.rows() - filled_);
      buffer_.middleRows(filled_, count) = rows.middleRows(done, count);
      filled_ += count;
      done += count;
    }
  }

  [[nodiscard]] Matrix finish() const { return triangular_factor(buffer_.topRows(filled_)); }

 private:
  Matrix buffer_;
  Index filled_ = 0;
};

}  // namespace backcast
