#pragma once

#include <hdf5.h>

#include <array>
#include <bit>

#include "backcast/petsc/error.hpp"
#include "backcast/storage/file.hpp"
#include "backcast/storage/hdf5.hpp"

// What the HDF5 reader and writer share.
namespace backcast::hdf5 {

/// An HDF5 call has failed. The reader and the writer each say what that means.
struct Failure {};

template <class Status>
Status must(Status status) {
  if (status < 0) throw Failure{};
  return status;
}

/// Owns an identifier of any kind.
class Id {
 public:
  Id() = default;
  explicit Id(hid_t id) : id_(must(id)) {}
  Id(Id&& other) noexcept : id_(other.release()) {}
  Id& operator=(Id other) noexcept {
    std::swap(id_, other.id_);
    return *this;
  }
  ~Id() {
    if (id_ >= 0) H5Idec_ref(id_);
  }
  operator hid_t() const { return id_; }
  hid_t release() { return std::exchange(id_, H5I_INVALID_HID); }

 private:
  hid_t id_ = H5I_INVALID_HID;
};

/// Stops HDF5 from printing its error stack. That has to last: after a damaged file it would
/// complain again at exit.
inline void silence() { H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr); }

template <class T>
hid_t native_type() {
  if constexpr (std::is_same_v<T, double>) return H5T_NATIVE_DOUBLE;
  return sizeof(T) == 4 ? H5T_NATIVE_INT32 : H5T_NATIVE_INT64;
}

inline Id string_type(std::size_t size) {
  Id type(H5Tcopy(H5T_C_S1));
  must(H5Tset_size(type, size));
  must(H5Tset_cset(type, H5T_CSET_UTF8));
  return type;
}

/// Part of an array of one or two dimensions.
struct Window {
  Share rows;
  Share columns{0, 1};
};

/// Selects the window in the dataset, and returns its spaces in memory and in the file.
inline std::pair<Id, Id> spaces_of(hid_t dataset, const Window& window) {
  const std::array<hsize_t, 2> first{static_cast<hsize_t>(window.rows.first),
                                     static_cast<hsize_t>(window.columns.first)};
  const std::array<hsize_t, 2> count{static_cast<hsize_t>(window.rows.count),
                                     static_cast<hsize_t>(window.columns.count)};
  Id in_file(H5Dget_space(dataset));
  must(H5Sselect_hyperslab(in_file, H5S_SELECT_SET, first.data(), nullptr, count.data(), nullptr));
  return {Id(H5Screate_simple(H5Sget_simple_extent_ndims(in_file), count.data(), nullptr)),
          std::move(in_file)};
}

/// Calls visit on pieces of whole rows that fit the cache, with the offset of each in the window.
template <class Visit>
void for_each_piece(const Window& window, const Visit& visit) {
  if (window.columns.count == 0) return;
  const std::int64_t step = std::max<std::int64_t>(1, (1 << 17) / window.columns.count);
  for (std::int64_t row = 0; row < window.rows.count; row += step) {
    visit(
        Window{{window.rows.first + row, std::min(step, window.rows.count - row)}, window.columns},
        row * window.columns.count);
  }
}

/// Adds the window's entries to the checksums of its columns.
template <class T>
void add_checksums(std::span<std::uint64_t> sums, const T* values, const Window& window) {
  for (std::int64_t i = 0; i < window.rows.count; ++i) {
    for (std::uint64_t& sum : sums) {
      if constexpr (std::is_integral_v<T>) {
        sum += checksum_term(static_cast<std::int64_t>(*values++), window.rows.first + i);
      } else {
        sum += checksum_term(std::bit_cast<std::uint64_t>(*values++), window.rows.first + i);
      }
    }
  }
}

inline void sum_checksums(MPI_Comm comm, std::span<std::uint64_t> sums) {
  MPI_Allreduce(MPI_IN_PLACE, sums.data(), static_cast<int>(sums.size()), MPI_UINT64_T, MPI_SUM,
                comm);
}

/// The dataset that holds an array's checksums.
inline std::string checksums_of(const std::string& name) { return "checksums/" + name; }

}  // namespace backcast::hdf5
