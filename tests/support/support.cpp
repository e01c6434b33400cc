#include "support/support.hpp"

#include <cstdlib>
#include <fstream>

#include "backcast/linalg/random.hpp"

namespace backcast::test {

double relative_error(const Matrix& actual, const Matrix& expected) {
  if (actual.rows() != expected.rows() || actual.cols() != expected.cols() || !actual.allFinite() ||
      !expected.allFinite()) {
    return INFINITY;
  }
  if (actual == expected) return 0;
  return (actual - expected).cwiseAbs().maxCoeff() / expected.cwiseAbs().maxCoeff();
}

Matrix to_dense(Mat matrix) {
  PetscInt columns = 0;
  check(MatGetSize(matrix, nullptr, &columns));
  const Share rows = owned_rows(matrix);
  Block mine = Block::Zero(rows.count, columns);
  for (Index i = 0; i < rows.count; ++i) {
    const auto row = static_cast<PetscInt>(rows.first + i);
    PetscInt count = 0;
    const PetscInt* indices = nullptr;
    const double* values = nullptr;
    check(MatGetRow(matrix, row, &count, &indices, &values));
    for (PetscInt k = 0; k < count; ++k) mine(i, indices[k]) = values[k];
    check(MatRestoreRow(matrix, row, &count, &indices, &values));
  }
  return gather(comm_of(matrix), mine);
}

OwnedMat to_sparse(const Matrix& matrix) {
  return make_sparse(world(), SparseRows(my_rows(matrix).sparseView()));
}

Block my_rows(const Matrix& whole) {
  const Share rows = even_share(world(), whole.rows());
  return whole.middleRows(rows.first, rows.count);
}

Matrix random_matrix(Index rows, Index columns, std::uint64_t seed) {
  return Random{seed, Purpose::truth}.normal_block({0, rows}, {0, columns});
}

std::optional<std::filesystem::path> reference_file(const std::string& name) {
  const char* folder = std::getenv("BACKCAST_REFERENCE_DIR");
  if (folder == nullptr || *folder == '\0') return std::nullopt;
  return std::filesystem::path(folder) / name;
}

Scratch::Scratch() {
  std::string name = std::filesystem::temp_directory_path() / "backcast-XXXXXX";
  on_root(world(), [&] {
    if (mkdtemp(name.data()) == nullptr) throw Error("cannot create {}", name);
  });
  broadcast_resizing(world(), name);
  folder_ = name;
}

Scratch::~Scratch() {
  MPI_Barrier(world());
  std::error_code ignored;
  if (rank_of(world()) == 0) std::filesystem::remove_all(folder_, ignored);
}

std::filesystem::path Scratch::write(const std::string& name, const std::string& content) const {
  MPI_Barrier(world());
  on_root(world(), [&] { std::ofstream(folder_ / name, std::ios::binary) << content; });
  return folder_ / name;
}

ScopedOption::ScopedOption(std::string name, const std::string& value) : name_(std::move(name)) {
  check(PetscOptionsSetValue(nullptr, name_.c_str(), value.c_str()));
}

ScopedOption::~ScopedOption() { (void)PetscOptionsClearValue(nullptr, name_.c_str()); }

}  // namespace backcast::test
