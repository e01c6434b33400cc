#include <bit>
#include <numeric>

#include "backcast/petsc/error.hpp"
#include "backcast/storage/file.hpp"
#include "matrix_formats.hpp"

// PETSc's binary format is big-endian, with the integers of the PETSc that wrote it. MatLoad
// takes only its own width, and trusts every size and index.
namespace backcast {
namespace {

constexpr std::int64_t vector_class = 1211214;
constexpr std::int64_t matrix_class = 1211216;
constexpr std::int64_t dense_format = -1;

std::int64_t big_endian(std::string_view bytes) {
  std::uint64_t word = 0;
  for (const char byte : bytes) word = word << 8 | static_cast<unsigned char>(byte);
  return bytes.size() == 4 ? static_cast<std::int32_t>(word) : static_cast<std::int64_t>(word);
}

// Of the file's integers; zero if these bytes start no vector or matrix.
std::size_t integer_width(std::string_view start) {
  for (const std::size_t width : {4, 8}) {
    const std::int64_t kind = big_endian(start.substr(0, width));
    if (start.size() >= width && (kind == vector_class || kind == matrix_class)) return width;
  }
  return 0;
}

class Words {
 public:
  explicit Words(const std::filesystem::path& path)
      : name_(path),
        bytes_(read_bytes(open_input(path).get(), std::filesystem::file_size(path))),
        rest_(bytes_),
        width_(integer_width(bytes_)) {}

  std::int64_t integer() { return big_endian(take(width_)); }
  double real() { return std::bit_cast<double>(big_endian(take(sizeof(double)))); }

  void require_room(double integers, double reals) const {
    if (integers * static_cast<double>(width_) + reals * sizeof(double) >
        static_cast<double>(rest_.size())) {
      fail("is shorter than its header says");
    }
  }

  void require_end_of_object() const {
    if (!rest_.empty() && integer_width(rest_) == 0) fail("is longer than its header says");
  }

  [[noreturn]] void fail(const char* problem) const {
    throw InputError(
        "{} {}: it is damaged, or its PETSc had other than real double precision "
        "numbers; write it again",
        name_, problem);
  }

 private:
  std::string_view take(std::size_t count) {
    if (rest_.size() < count) fail("ends too soon");
    return std::exchange(rest_, rest_.substr(count)).substr(0, count);
  }

  std::string name_;
  std::string bytes_;
  std::string_view rest_;
  std::size_t width_;
};

StoredMatrix read_sparse(Words& words, std::int64_t rows, std::int64_t columns,
                         std::int64_t count) {
  std::vector<PetscInt> row_of;
  row_of.reserve(count);
  for (PetscInt i = 0; i < rows; ++i) {
    const std::int64_t length = words.integer();
    if (length < 0 || length > count - std::ssize(row_of))
      words.fail("has a row of a wrong length");
    row_of.insert(row_of.end(), length, i);
  }
  if (std::ssize(row_of) != count) words.fail("has fewer entries in its rows than in its header");
  std::vector<PetscInt> column_of(count);
  for (PetscInt& column : column_of) {
    const std::int64_t j = words.integer();
    if (j < 0 || j >= columns) words.fail("has a column index out of range");
    column = static_cast<PetscInt>(j);
  }
  std::vector<Entry> entries;
  entries.reserve(count);
  for (std::int64_t k = 0; k < count; ++k) {
    entries.emplace_back(row_of[k], column_of[k], words.real());
  }
  return from_entries(rows, columns, entries);
}

StoredMatrix read_dense(Words& words, std::int64_t rows, std::int64_t columns) {
  StoredMatrix::Dense matrix(rows, columns);
  for (std::int64_t i = 0; i < rows; ++i) {
    for (std::int64_t j = 0; j < columns; ++j) matrix(i, j) = words.real();
  }
  return {std::move(matrix)};
}

}  // namespace

bool is_petsc_binary(std::string_view start) { return integer_width(start) != 0; }

StoredMatrix read_petsc_binary(const std::filesystem::path& path) {
  Words words(path);
  const bool vector = words.integer() == vector_class;
  const std::int64_t rows = words.integer();
  const std::int64_t columns = vector ? 1 : words.integer();
  const std::int64_t listed = vector ? dense_format : words.integer();
  const bool sparse = listed != dense_format;
  const auto height = static_cast<double>(rows);
  const auto width = static_cast<double>(columns);
  const double count = sparse ? static_cast<double>(listed) : height * width;
  words.require_room(sparse ? height + count : 0, count);
  require_matrix_fits(path.string(), height, width, count, sparse);
  StoredMatrix matrix =
      sparse ? read_sparse(words, rows, columns, listed) : read_dense(words, rows, columns);
  words.require_end_of_object();
  return matrix;
}

}  // namespace backcast
