#include "backcast/storage/matrix_file.hpp"

#include "backcast/petsc/error.hpp"
#include "backcast/petsc/memory.hpp"
#include "backcast/storage/file.hpp"
#include "backcast/storage/text.hpp"
#include "matrix_formats.hpp"

namespace backcast {
namespace {

namespace fs = std::filesystem;

void require_finite(const StoredMatrix& matrix, const std::string& what) {
  std::visit(
      [&]<class Kind>(const Kind& entries) {
        for (Eigen::Index outer = 0; outer < entries.outerSize(); ++outer) {
          for (Eigen::InnerIterator<Kind> entry(entries, outer); entry; ++entry) {
            if (std::isfinite(entry.value())) continue;
            throw InputError("{}: the entry ({}, {}) is {}; every entry must be finite", what,
                             entry.row() + 1, entry.col() + 1, entry.value());
          }
        }
      },
      matrix.entries);
}

StoredMatrix read_any_format(const fs::path& path, const std::string& named,
                             const std::string& variable) {
  const std::string start = read_bytes(open_input(path).get(), 128);
  // Version 4 has no signature, but starts with a small binary integer.
  if (start.starts_with("MATLAB") ||
      (path.extension() == ".mat" && !is_petsc_binary(start) && start.find('\0') < 4)) {
    return read_matlab(path, named.empty() ? variable : named, named.empty());
  }
  if (!named.empty()) {
    throw InputError("{} is not a MATLAB file, so it has no variable {}", path.string(), named);
  }
  if (is_petsc_binary(start)) return read_petsc_binary(path);
  if (fold(start.substr(0, 20)).starts_with("%%matrixmarket")) return read_matrix_market(path);
  if (start.find('\0') != std::string::npos || start.starts_with("# Created by Octave")) {
    throw InputError(
        "{} is in no known matrix format; save it as MATLAB (-v7), Matrix Market, PETSc binary "
        "or CSV",
        path.string());
  }
  return read_plain_matrix(path);
}

}  // namespace

void require_matrix_fits(const std::string& what, double rows, double columns, double entries,
                         bool sparse) {
  if (!(rows >= 1 && columns >= 1 && entries >= 0)) {
    throw InputError("{}: the matrix is {} x {} with {} entries, so it is empty or damaged", what,
                     rows, columns, entries);
  }
  if (std::max({rows, columns, sparse ? entries : 0}) >= static_cast<double>(PETSC_MAX_INT)) {
    throw InputError(
        "{}: {} x {} with {} entries is beyond this PETSc's indices; if the header is right, use "
        "a PETSc with 64-bit indices",
        what, rows, columns, entries);
  }
  // Reading holds a few copies of everything at once.
  const double bytes = sparse ? 48 * entries + 32 * (rows + columns) : 24 * entries;
  if (bytes < 1e7) return;  // not worth the asking
  const double memory = std::min(free_on_node(), free_in_process());
  if (bytes > memory) {
    throw InputError(
        "{}: {} x {} with {} entries needs {:.3g} GB, and {:.3g} GB are free; check "
        "the sizes, or use a larger node",
        what, rows, columns, entries, bytes / 1e9, memory / 1e9);
  }
}

StoredMatrix from_entries(Eigen::Index rows, Eigen::Index columns,
                          const std::vector<Entry>& entries) {
  StoredMatrix matrix{StoredMatrix::Sparse(rows, columns)};
  std::get<StoredMatrix::Sparse>(matrix.entries).setFromTriplets(entries.begin(), entries.end());
  return matrix;
}

Eigen::Index StoredMatrix::rows() const {
  return std::visit([](const auto& matrix) { return matrix.rows(); }, entries);
}

Eigen::Index StoredMatrix::cols() const {
  return std::visit([](const auto& matrix) { return matrix.cols(); }, entries);
}

StoredMatrix::Dense StoredMatrix::dense() && {
  if (!is_sparse()) return std::get<Dense>(std::move(entries));
  const auto height = static_cast<double>(rows());
  const auto width = static_cast<double>(cols());
  require_matrix_fits("a sparse matrix made dense", height, width, height * width, false);
  return std::move(*this).sparse().toDense();
}

StoredMatrix::Sparse StoredMatrix::sparse() && {
  if (!is_sparse()) return std::move(*this).dense().sparseView();
  Sparse taken;
  taken.swap(std::get<Sparse>(entries));
  return taken;
}

fs::path file_of(const fs::path& source) {
  const std::string name = source.filename();
  const std::size_t colon = name.rfind(':');
  std::error_code unknown;
  if (colon == std::string::npos || fs::exists(source, unknown)) return source;
  return source.parent_path() / name.substr(0, colon);
}

StoredMatrix read_matrix(const fs::path& source, const std::string& variable) {
  const fs::path path = file_of(source);
  const std::string name = source.filename();
  const std::string named = path == source ? "" : name.substr(name.rfind(':') + 1);
  StoredMatrix matrix = read_any_format(path, named, variable);
  require_finite(matrix, source.string());
  return matrix;
}

}  // namespace backcast
