#pragma once

#include <petscsys.h>

#include <Eigen/Core>
#include <Eigen/SparseCore>
#include <filesystem>
#include <string>
#include <utility>
#include <variant>
#include <vector>

// Files of real matrices. Nothing here communicates.
namespace backcast {

/// A matrix, dense or sparse as its file has it.
struct StoredMatrix {
  using Dense = Eigen::MatrixXd;
  using Sparse = Eigen::SparseMatrix<double, Eigen::RowMajor, PetscInt>;

  std::variant<Dense, Sparse> entries;
  std::vector<std::string> column_names;  ///< of a plain table with a header
  std::vector<std::string> row_names;     ///< if it also has names in its first column

  [[nodiscard]] Eigen::Index rows() const;
  [[nodiscard]] Eigen::Index cols() const;
  [[nodiscard]] bool is_sparse() const { return std::holds_alternative<Sparse>(entries); }

  // These leave nothing behind. A dense form too large for the memory is an InputError.
  [[nodiscard]] Dense dense() &&;
  [[nodiscard]] Sparse sparse() &&;
};

/// Reads a MATLAB (v5 to v7.3), Matrix Market, PETSc binary or plain text file, known by its
/// content. Of several MATLAB variables it takes the one named in the path, as in "model.mat:A",
/// or else `variable`. Entries are finite.
StoredMatrix read_matrix(const std::filesystem::path& source, const std::string& variable = "");

/// The file that a source such as "model.mat:A" names.
std::filesystem::path file_of(const std::filesystem::path& source);

/// The names of a MATLAB file's variables.
std::vector<std::string> matlab_variables(const std::filesystem::path& path);

/// Writes a v5 file, which MATLAB, Octave and SciPy all load.
void write_matlab(const std::filesystem::path& path,
                  const std::vector<std::pair<std::string, Eigen::MatrixXd>>& variables);

}  // namespace backcast
