#pragma once

#include <gmock/gmock.h>

#include <filesystem>
#include <optional>
#include <string>

#include "backcast/linalg/block.hpp"
#include "backcast/linalg/dense.hpp"

namespace backcast::test {

inline MPI_Comm world() { return PETSC_COMM_WORLD; }

/// The largest entry of |actual - expected| over the largest of |expected|. It is infinite for
/// a NaN or for different shapes, so any bound on it fails.
double relative_error(const Matrix& actual, const Matrix& expected);

/// A distributed matrix, whole on every rank.
Matrix to_dense(Mat matrix);

/// The nonzero entries of a matrix that every rank holds, spread evenly over the ranks.
OwnedMat to_sparse(const Matrix& matrix);

/// This rank's even share of the rows.
Block my_rows(const Matrix& whole);

/// Standard normal entries, the same on every rank.
Matrix random_matrix(Index rows, Index columns, std::uint64_t seed);

/// A file of the reference folder, if BACKCAST_REFERENCE_DIR names that folder.
std::optional<std::filesystem::path> reference_file(const std::string& name);

/// A folder that all ranks share until the end of the test.
class Scratch {
 public:
  Scratch();
  ~Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;

  std::filesystem::path operator/(const std::string& name) const { return folder_ / name; }
  std::filesystem::path write(const std::string& name, const std::string& content) const;

 private:
  std::filesystem::path folder_;
};

/// Sets a PETSc option until the end of the scope.
class ScopedOption {
 public:
  ScopedOption(std::string name, const std::string& value);
  ~ScopedOption();
  ScopedOption(const ScopedOption&) = delete;
  ScopedOption& operator=(const ScopedOption&) = delete;

 private:
  std::string name_;
};

/// Matches a callable that throws E with this text in its message.
template <class E>
auto fails_with(const std::string& text) {
  return testing::ThrowsMessage<E>(testing::HasSubstr(text));
}

}  // namespace backcast::test
