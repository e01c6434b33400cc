#include <matio.h>

#include <algorithm>
#include <array>
#include <span>

#include "backcast/petsc/error.hpp"
#include "backcast/storage/file.hpp"
#include "backcast/storage/text.hpp"
#include "matrix_formats.hpp"

namespace backcast {
namespace {

namespace fs = std::filesystem;

using MatFile = std::unique_ptr<mat_t, int (*)(mat_t*)>;
using Variable = std::unique_ptr<matvar_t, void (*)(matvar_t*)>;

constexpr double best_compression = 1032;  // of deflate

// matio reports most failures only to its log, and goes on.
thread_local std::string complaint;

void listen_to_matio() {
  complaint.clear();
  Mat_LogInitFunc("backcast", [](int level, char* message) {
    if (level <= MATIO_LOG_LEVEL_WARNING && complaint.empty()) complaint = message;
  });
}

[[noreturn]] void fail_damaged(const fs::path& path) {
  throw InputError("{} is damaged, cut short or not a MATLAB file; save it again with -v7 or -v7.3",
                   path.string());
}

MatFile open_matlab(const fs::path& path) {
  open_input(path);
  listen_to_matio();
  MatFile file(Mat_Open(path.c_str(), MAT_ACC_RDONLY), Mat_Close);
  if (!file) fail_damaged(path);
  if (Mat_GetVersion(file.get()) == MAT_FT_MAT5 && !is_sound_matlab_v5(path)) fail_damaged(path);
  return file;
}

// Calls use with a pointer to the data in their own type.
template <class Use>
bool with_numbers(matio_types type, const void* data, const Use& use) {
  const auto as = [&]<class T>(matio_types match, T /*sample*/) {
    if (type == match) use(static_cast<const T*>(data));
    return type == match;
  };
  return as(MAT_T_DOUBLE, 0.) || as(MAT_T_SINGLE, 0.F) || as(MAT_T_INT8, std::int8_t{}) ||
         as(MAT_T_UINT8, std::uint8_t{}) || as(MAT_T_INT16, std::int16_t{}) ||
         as(MAT_T_UINT16, std::uint16_t{}) || as(MAT_T_INT32, std::int32_t{}) ||
         as(MAT_T_UINT32, std::uint32_t{}) || as(MAT_T_INT64, std::int64_t{}) ||
         as(MAT_T_UINT64, std::uint64_t{});
}

void convert(const fs::path& path, matio_types type, const void* data, std::span<double> values) {
  if (values.empty()) return;
  const auto copy = [&](const auto* from) { std::copy_n(from, values.size(), values.begin()); };
  if (data == nullptr || !with_numbers(type, data, copy)) fail_damaged(path);
}

StoredMatrix from_compressed_columns(const fs::path& path, const matvar_t& variable) {
  const auto* const sparse = static_cast<const mat_sparse_t*>(variable.data);
  const std::size_t rows = variable.dims[0];
  const std::size_t columns = variable.dims[1];
  if (sparse == nullptr || sparse->jc == nullptr || sparse->njc != columns + 1) fail_damaged(path);
  const std::span starts(sparse->jc, sparse->njc);
  if (starts[0] != 0 || !std::ranges::is_sorted(starts) ||
      starts.back() > std::min(sparse->nir, sparse->ndata)) {
    fail_damaged(path);
  }
  require_matrix_fits(path.string(), static_cast<double>(rows), static_cast<double>(columns),
                      starts.back(), true);
  std::vector<double> values(starts.back(), 1);
  if (variable.isLogical == 0) convert(path, variable.data_type, sparse->data, values);
  std::vector<Entry> entries;
  entries.reserve(values.size());
  for (std::size_t j = 0; j < columns; ++j) {
    for (std::size_t k = starts[j]; k < starts[j + 1]; ++k) {
      if (sparse->ir[k] >= rows) fail_damaged(path);
      entries.emplace_back(sparse->ir[k], j, values[k]);
    }
  }
  return from_entries(static_cast<Eigen::Index>(rows), static_cast<Eigen::Index>(columns), entries);
}

void require_real_matrix(const fs::path& path, const matvar_t& variable) {
  const std::string what = fmt::format("{}:{}", path.string(), variable.name);
  const bool sparse = variable.class_type == MAT_C_SPARSE;
  if (variable.class_type < MAT_C_SPARSE || variable.class_type > MAT_C_UINT64 ||
      variable.rank != 2 || variable.isComplex != 0) {
    throw InputError("{} is not a real matrix; save one of numbers, with two dimensions", what);
  }
  if (variable.dims == nullptr) fail_damaged(path);
  const auto rows = static_cast<double>(variable.dims[0]);
  const auto columns = static_cast<double>(variable.dims[1]);
  require_matrix_fits(what, rows, columns, sparse ? 0 : rows * columns, sparse);
  if ((sparse ? columns : rows * columns) >
      best_compression * static_cast<double>(fs::file_size(path))) {
    fail_damaged(path);
  }
}

std::vector<std::string> names_in(const MatFile& file, const fs::path& path) {
  std::vector<std::string> names;
  while (const Variable next{Mat_VarReadNextInfo(file.get()), Mat_VarFree}) {
    const bool empty =
        next->rank == 2 && next->dims != nullptr && next->dims[0] * next->dims[1] == 0;
    if (next->name != nullptr && *next->name != '\0' && !empty) names.emplace_back(next->name);
  }
  if (names.empty()) fail_damaged(path);
  return names;
}

// matio loses the last letter of a class's name as Python's HDF5 libraries write it. HDF5 converts
// any numbers to doubles, and refuses anything else.
void assume_doubles(matvar_t& variable) {
  variable.data_type = MAT_T_DOUBLE;
  if (variable.class_type == MAT_C_EMPTY) variable.class_type = MAT_C_DOUBLE;
}

}  // namespace

std::vector<std::string> matlab_variables(const fs::path& path) {
  return names_in(open_matlab(path), path);
}

StoredMatrix read_matlab(const fs::path& path, const std::string& variable, bool any_if_alone) {
  const MatFile file = open_matlab(path);
  const std::vector<std::string> names = names_in(file, path);
  const std::string& name = any_if_alone && names.size() == 1 ? names[0] : variable;
  if (std::ranges::count(names, name) == 0) {
    throw InputError("{} has the variables {}; name the one to use, as in {}:{}", path.string(),
                     listing(names), path.filename().string(), names[0]);
  }
  Mat_Rewind(file.get());
  const Variable found(Mat_VarReadInfo(file.get(), name.c_str()), Mat_VarFree);
  if (!found) fail_damaged(path);
  if (Mat_GetVersion(file.get()) == MAT_FT_MAT73 && found->data_type == MAT_T_UNKNOWN) {
    assume_doubles(*found);
  }
  require_real_matrix(path, *found);
  complaint.clear();  // any so far was about other variables
  if (Mat_VarReadDataAll(file.get(), found.get()) != 0 || !complaint.empty()) fail_damaged(path);
  if (found->class_type == MAT_C_SPARSE) return from_compressed_columns(path, *found);
  StoredMatrix::Dense matrix(found->dims[0], found->dims[1]);
  const std::span values(matrix.data(), static_cast<std::size_t>(matrix.size()));
  if (found->nbytes < values.size() * Mat_SizeOf(found->data_type)) fail_damaged(path);
  convert(path, found->data_type, found->data, values);
  return {std::move(matrix)};
}

void write_matlab(const fs::path& path,
                  const std::vector<std::pair<std::string, Eigen::MatrixXd>>& variables) {
  listen_to_matio();
  MatFile file(Mat_CreateVer(path.c_str(), "MATLAB 5.0 MAT-file, written by backcast", MAT_FT_MAT5),
               Mat_Close);
  bool written = file != nullptr;
  std::uintmax_t least_size = matlab_header_size;
  for (const auto& [name, matrix] : variables) {
    std::array<std::size_t, 2> shape{static_cast<std::size_t>(matrix.rows()),
                                     static_cast<std::size_t>(matrix.cols())};
    const Variable variable(Mat_VarCreate(name.c_str(), MAT_C_DOUBLE, MAT_T_DOUBLE, 2, shape.data(),
                                          const_cast<double*>(matrix.data()), MAT_F_DONT_COPY_DATA),
                            Mat_VarFree);
    written = written && Mat_VarWrite(file.get(), variable.get(), MAT_COMPRESSION_NONE) == 0;
    // Tags, flags and sizes take 56 bytes, and a name of over 4 letters whole words of its own.
    least_size += 56 + (name.size() > 4 ? (name.size() + 7) / 8 * 8 : 0) + 8 * matrix.size();
  }
  file.reset();
  // matio does not look at what fwrite returns.
  if (!written || fs::file_size(path) < least_size) {
    throw ComputeError("cannot write {}; is the disk full?", path.string());
  }
}

}  // namespace backcast
