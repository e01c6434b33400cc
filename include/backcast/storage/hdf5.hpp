#pragma once

#include <Eigen/Core>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "backcast/petsc/comm.hpp"

// HDF5 files in which every array carries checksums. Names may have groups in them ("mesh/cells").
// Every call is collective. T is double, std::int64_t or std::int32_t.
namespace backcast {

using RowMajorMatrix = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

/// The file appears at its path, whole, on close(), and otherwise not at all.
class Hdf5Writer {
 public:
  Hdf5Writer(MPI_Comm comm, const std::filesystem::path& path);
  ~Hdf5Writer();

  // Attributes of the file, and arrays, which are the same on every rank.
  void integer(const std::string& name, std::int64_t value);
  void number(const std::string& name, double value);
  void text(const std::string& name, const std::string& value);
  void strings(const std::string& name, const std::vector<std::string>& values);
  void matrix(const std::string& name, const Eigen::MatrixXd& values);
  template <class T>
  void array(const std::string& name, std::span<const T> values);

  /// A table of this many columns, from each rank's whole rows in the order of the ranks.
  template <class T>
  void rows(const std::string& name, std::span<const T> mine, std::int64_t columns);
  void rows(const std::string& name, const Eigen::Ref<const RowMajorMatrix>& mine);

  /// The columns from `first` on of a table with `total` columns. Each is to be written once.
  void columns(const std::string& name, const Eigen::Ref<const RowMajorMatrix>& mine,
               std::int64_t first, std::int64_t total);

  void close();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// A missing name, a wrong type or shape, or a failed checksum is an InputError.
class Hdf5Reader {
 public:
  Hdf5Reader(MPI_Comm comm, const std::filesystem::path& path);
  ~Hdf5Reader();

  struct Shape {
    std::int64_t rows = 0;
    std::int64_t columns = 1;
  };

  /// Whether there is such an attribute or array.
  [[nodiscard]] bool has(const std::string& name) const;
  [[nodiscard]] Shape shape(const std::string& name) const;

  // These give every rank the whole.
  [[nodiscard]] std::int64_t integer(const std::string& name) const;
  [[nodiscard]] double number(const std::string& name) const;
  [[nodiscard]] std::string text(const std::string& name) const;
  [[nodiscard]] std::vector<std::string> strings(const std::string& name) const;
  [[nodiscard]] Eigen::MatrixXd matrix(const std::string& name) const;
  template <class T>
  [[nodiscard]] std::vector<T> array(const std::string& name) const;

  /// This rank's rows of a table, one after the other. The ranks' shares must hold each row once.
  template <class T>
  [[nodiscard]] std::vector<T> rows(const std::string& name, Share mine) const;
  [[nodiscard]] RowMajorMatrix block(const std::string& name, Share mine) const;
  [[nodiscard]] RowMajorMatrix block(const std::string& name, Share mine, Share columns) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace backcast
