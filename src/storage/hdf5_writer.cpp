#include <map>
#include <optional>

#include "hdf5_handles.hpp"

namespace backcast {

using namespace hdf5;

// Ample for HDF5's own structures, before those of the arrays.
constexpr std::int64_t structure_bytes = 1 << 17;

struct Hdf5Writer::State {
  MPI_Comm comm;
  std::filesystem::path path;
  std::filesystem::path partial = path.string() + ".partial";
  Id file;
  std::int64_t reserved = 0;

  struct Table {
    Id dataset;
    std::vector<std::uint64_t> checksums;  // of this rank's rows
  };
  std::map<std::string, Table> tables;

  ~State() {
    tables.clear();
    file = {};
    std::error_code ignored;
    if (rank_of(comm) == 0) std::filesystem::remove(partial, ignored);
  }

  // Calls that change the file's structure fail on all ranks or on none; the others are local.
  void attempt(const std::function<void()>& work) const {
    together(comm, [&] {
      try {
        work();
      } catch (const Failure&) {
        throw ComputeError("HDF5 cannot write {}; check the disk", path.string());
      }
    });
  }

  void attribute(const std::string& name, hid_t type, const void* value) const {
    attempt([&] {
      const Id space(H5Screate(H5S_SCALAR));
      must(H5Awrite(Id(H5Acreate2(file, name.c_str(), type, space, H5P_DEFAULT, H5P_DEFAULT)), type,
                    value));
    });
  }

  // On a full disk, HDF5 hangs or crashes and MPI-IO may say nothing. So neither gets to see one.
  void reserve(std::int64_t bytes) {
    on_root(comm, [&] { reserve_space(partial, reserved, bytes); });
    reserved += bytes;
  }

  // If the columns come in strips, chunks keep each strip together.
  [[nodiscard]] Id create(const std::string& name, hid_t type,
                          const std::vector<std::int64_t>& shape, std::int64_t strip = 0) {
    const std::int64_t rows = shape[0];
    const std::int64_t columns = shape.size() > 1 ? shape[1] : 1;
    const std::int64_t chunks = (rows * strip >> 16) + 1;
    const auto bytes =
        (rows + chunks) * (columns + strip) * static_cast<std::int64_t>(H5Tget_size(type));
    reserve(bytes + bytes / 256 + structure_bytes / 16);
    Id dataset;
    attempt([&] {
      const std::vector<hsize_t> sizes(shape.begin(), shape.end());
      const Id space(H5Screate_simple(static_cast<int>(sizes.size()), sizes.data(), nullptr));
      const Id link(H5Pcreate(H5P_LINK_CREATE));
      must(H5Pset_create_intermediate_group(link, 1));
      const Id layout(H5Pcreate(H5P_DATASET_CREATE));
      must(H5Pset_fill_time(layout, H5D_FILL_TIME_NEVER));
      must(H5Pset_obj_track_times(layout, false));
      const std::array chunk{static_cast<hsize_t>((rows - 1) / chunks + 1),
                             static_cast<hsize_t>(strip)};
      if (strip > 0 && rows > 0) must(H5Pset_chunk(layout, 2, chunk.data()));
      dataset = Id(H5Dcreate2(file, name.c_str(), type, space, link, layout, H5P_DEFAULT));
    });
    return dataset;
  }

  static void put(hid_t dataset, hid_t type, const void* values, const Window& window) {
    if (window.rows.count == 0 || window.columns.count == 0) return;
    const auto [in_memory, in_file] = spaces_of(dataset, window);
    must(H5Dwrite(dataset, type, in_memory, in_file, H5P_DEFAULT, values));
  }

  void put_on_root(const std::string& name, hid_t type, const void* values, std::int64_t count) {
    const Id dataset = create(name, type, {count});
    attempt([&] { put(dataset, type, values, {{0, rank_of(comm) == 0 ? count : 0}}); });
  }

  // Without a total of columns, the array has one dimension.
  template <class T>
  void write(const std::string& name, const T* mine, std::int64_t rows, Share columns,
             std::optional<std::int64_t> total) {
    const Window window{{offset_of(comm, rows), rows}, columns};
    std::vector<std::int64_t> shape{sum_over(comm, rows)};
    if (total) shape.push_back(*total);
    if (!tables.contains(name)) {
      const std::int64_t strip = columns.count < total.value_or(1) ? columns.count : 0;
      tables[name] = {create(name, native_type<T>(), shape, strip),
                      std::vector<std::uint64_t>(total.value_or(1))};
    }
    Table& table = tables[name];
    attempt([&] {
      for_each_piece(window, [&](const Window& piece, std::int64_t at) {
        put(table.dataset, native_type<T>(), mine + at, piece);
        add_checksums(std::span(table.checksums).subspan(columns.first, columns.count), mine + at,
                      piece);
      });
    });
  }
};

Hdf5Writer::Hdf5Writer(MPI_Comm comm, const std::filesystem::path& path)
    : state_(new State{comm, path}) {
  silence();
  on_root(comm, [&] { reserve_space(state_->partial, 0, structure_bytes); });
  state_->attempt([&] {
    const Id access(H5Pcreate(H5P_FILE_ACCESS));
    // From this version on, HDF5 checksums its own structures.
    must(H5Pset_libver_bounds(access, H5F_LIBVER_V18, H5F_LIBVER_V18));
    must(size_of(comm) > 1 ? H5Pset_fapl_mpio(access, comm, MPI_INFO_NULL)
                           : H5Pset_file_locking(access, false, true));
    state_->file = Id(H5Fcreate(state_->partial.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, access));
  });
  state_->reserve(structure_bytes);
}

Hdf5Writer::~Hdf5Writer() = default;

void Hdf5Writer::integer(const std::string& name, std::int64_t value) {
  state_->attribute(name, H5T_NATIVE_INT64, &value);
}

void Hdf5Writer::number(const std::string& name, double value) {
  state_->attribute(name, H5T_NATIVE_DOUBLE, &value);
}

void Hdf5Writer::text(const std::string& name, const std::string& value) {
  state_->attribute(name, string_type(value.size() + 1), value.c_str());
}

// Parallel HDF5 cannot write strings of varying length.
void Hdf5Writer::strings(const std::string& name, const std::vector<std::string>& values) {
  std::size_t width = 1;
  for (const std::string& value : values) width = std::max(width, value.size() + 1);
  std::string padded;
  for (const std::string& value : values) padded += value + std::string(width - value.size(), '\0');
  const std::uint64_t sum = checksum(padded);
  state_->put_on_root(name, string_type(width), padded.data(), std::ssize(values));
  state_->put_on_root(checksums_of(name), H5T_NATIVE_UINT64, &sum, 1);
}

void Hdf5Writer::matrix(const std::string& name, const Eigen::MatrixXd& values) {
  rows(name, RowMajorMatrix(values.topRows(rank_of(state_->comm) == 0 ? values.rows() : 0)));
}

template <class T>
void Hdf5Writer::array(const std::string& name, std::span<const T> values) {
  const std::int64_t count = rank_of(state_->comm) == 0 ? std::ssize(values) : 0;
  state_->write(name, values.data(), count, {0, 1}, std::nullopt);
}

template <class T>
void Hdf5Writer::rows(const std::string& name, std::span<const T> mine, std::int64_t columns) {
  const std::int64_t count = columns > 0 ? std::ssize(mine) / columns : 0;
  state_->write(name, mine.data(), count, {0, columns}, columns);
}

void Hdf5Writer::rows(const std::string& name, const Eigen::Ref<const RowMajorMatrix>& mine) {
  columns(name, mine, 0, mine.cols());
}

void Hdf5Writer::columns(const std::string& name, const Eigen::Ref<const RowMajorMatrix>& mine,
                         std::int64_t first, std::int64_t total) {
  const bool packed = mine.outerStride() == mine.cols();
  const RowMajorMatrix copy = packed ? RowMajorMatrix() : RowMajorMatrix(mine);
  state_->write(name, packed ? mine.data() : copy.data(), mine.rows(), {first, mine.cols()}, total);
}

void Hdf5Writer::close() {
  State& state = *state_;
  for (auto& [name, table] : state.tables) {
    sum_checksums(state.comm, table.checksums);
    state.put_on_root(checksums_of(name), H5T_NATIVE_UINT64, table.checksums.data(),
                      std::ssize(table.checksums));
  }
  for (auto& [name, table] : state.tables) {
    state.attempt([id = table.dataset.release()] { must(H5Dclose(id)); });
  }
  // The MPI-IO driver cuts off the space that was reserved and not used; the serial one does not.
  hsize_t used = HSIZE_UNDEF;
  if (size_of(state.comm) == 1) {
    state.attempt([&] {
      must(H5Fflush(state.file, H5F_SCOPE_LOCAL));
      must(H5Fget_filesize(state.file, &used));
    });
  }
  state.attempt([&] { must(H5Fclose(state.file.release())); });
  on_root(state.comm, [&] {
    if (used < file_size(state.partial)) resize_file(state.partial, used);
    rename(state.partial, state.path);
  });
}

template void Hdf5Writer::array(const std::string&, std::span<const double>);
template void Hdf5Writer::rows(const std::string&, std::span<const double>, std::int64_t);
template void Hdf5Writer::array(const std::string&, std::span<const std::int64_t>);
template void Hdf5Writer::rows(const std::string&, std::span<const std::int64_t>, std::int64_t);
template void Hdf5Writer::array(const std::string&, std::span<const std::int32_t>);
template void Hdf5Writer::rows(const std::string&, std::span<const std::int32_t>, std::int64_t);

}  // namespace backcast
