#include "hdf5_handles.hpp"

namespace backcast {

using namespace hdf5;

// Each rank opens the file for itself, so that a failure on one cannot leave the others waiting.
struct Hdf5Reader::State {
  MPI_Comm comm;
  std::filesystem::path path;
  Id file;

  [[noreturn]] void fail(const std::string& name) const {
    throw InputError("{} is damaged or of another kind: {} cannot be read; write the file again",
                     path.string(), name);
  }

  void attempt(const std::string& name, const std::function<void()>& work) const {
    together(comm, [&] {
      try {
        work();
      } catch (const Failure&) {
        fail(name);
      }
    });
  }

  [[nodiscard]] Id dataset(const std::string& name) const {
    return Id(H5Dopen2(file, name.c_str(), H5P_DEFAULT));
  }

  [[nodiscard]] Id attribute(const std::string& name) const {
    Id found(H5Aopen(file, name.c_str(), H5P_DEFAULT));
    if (H5Sget_simple_extent_npoints(Id(H5Aget_space(found))) != 1) throw Failure{};
    return found;
  }

  template <class T>
  [[nodiscard]] T scalar(const std::string& name) const {
    T value{};
    attempt(name, [&] { must(H5Aread(attribute(name), native_type<T>(), &value)); });
    return value;
  }

  // Nothing is compressed, so an array cannot be larger than its file.
  [[nodiscard]] Shape shape_of(hid_t array) const {
    const Id space(H5Dget_space(array));
    std::array<hsize_t, 2> sizes{1, 1};
    const int dimensions = H5Sget_simple_extent_ndims(space);
    if (dimensions != 1 && dimensions != 2) throw Failure{};
    must(H5Sget_simple_extent_dims(space, sizes.data(), nullptr));
    const double bytes = static_cast<double>(sizes[0]) * static_cast<double>(sizes[1]) *
                         static_cast<double>(H5Tget_size(Id(H5Dget_type(array))));
    if (bytes > static_cast<double>(std::filesystem::file_size(path))) throw Failure{};
    return {static_cast<std::int64_t>(sizes[0]), static_cast<std::int64_t>(sizes[1])};
  }

  void require_window(const std::string& name, const Window& window) const {
    attempt(name, [&] {
      const Shape shape = shape_of(dataset(name));
      if (window.rows.first + window.rows.count > shape.rows ||
          window.columns.first + window.columns.count > shape.columns) {
        throw Failure{};
      }
    });
  }

  static void get(hid_t array, hid_t type, void* values, const Window& window) {
    if (window.rows.count == 0) return;
    const auto [in_memory, in_file] = spaces_of(array, window);
    must(H5Dread(array, type, in_memory, in_file, H5P_DEFAULT, values));
  }

  void verify(const std::string& name, const std::vector<std::uint64_t>& sums,
              Share columns) const {
    std::vector<std::uint64_t> stored(columns.count);
    get(dataset(checksums_of(name)), H5T_NATIVE_UINT64, stored.data(), {columns});
    if (sums != stored) throw Failure{};
  }

  // The ranks either share the rows, or each take them all.
  template <class T>
  void read(const std::string& name, T* values, const Window& window, bool shared) const {
    std::vector<std::uint64_t> sums(window.columns.count);
    attempt(name, [&] {
      const Id array = dataset(name);
      for_each_piece(window, [&](const Window& piece, std::int64_t at) {
        get(array, native_type<T>(), values + at, piece);
        add_checksums<T>(sums, values + at, piece);
      });
    });
    if (shared) sum_checksums(comm, sums);
    attempt(name, [&] { verify(name, sums, window.columns); });
  }
};

Hdf5Reader::Hdf5Reader(MPI_Comm comm, const std::filesystem::path& path)
    : state_(new State{comm, path}) {
  silence();
  state_->attempt("its HDF5 header", [&] {
    open_input(path);
    const Id access(H5Pcreate(H5P_FILE_ACCESS));
    must(H5Pset_file_locking(access, false, true));   // many cluster file systems have none
    must(H5Pset_cache(access, 0, 1021, 1 << 26, 1));  // room for a row of chunks
    state_->file = Id(H5Fopen(path.c_str(), H5F_ACC_RDONLY, access));
  });
}

Hdf5Reader::~Hdf5Reader() = default;

bool Hdf5Reader::has(const std::string& name) const {
  bool found = false;
  state_->attempt(name, [&] {
    // H5Lexists fails for a missing group just as for a damaged one, so the groups come first.
    found = true;
    for (std::size_t end = 0; found && end != std::string::npos;) {
      end = name.find('/', end + 1);
      found = must(H5Lexists(state_->file, name.substr(0, end).c_str(), H5P_DEFAULT)) > 0;
    }
    found = found || must(H5Aexists(state_->file, name.c_str())) > 0;
  });
  return found;
}

Hdf5Reader::Shape Hdf5Reader::shape(const std::string& name) const {
  Shape result;
  state_->attempt(name, [&] { result = state_->shape_of(state_->dataset(name)); });
  return result;
}

std::int64_t Hdf5Reader::integer(const std::string& name) const {
  return state_->scalar<std::int64_t>(name);
}

double Hdf5Reader::number(const std::string& name) const { return state_->scalar<double>(name); }

std::string Hdf5Reader::text(const std::string& name) const {
  std::string value;
  state_->attempt(name, [&] {
    const Id attribute = state_->attribute(name);
    value.resize(H5Tget_size(Id(H5Aget_type(attribute))));
    must(H5Aread(attribute, string_type(value.size()), value.data()));
  });
  return value.substr(0, value.find('\0'));
}

std::vector<std::string> Hdf5Reader::strings(const std::string& name) const {
  std::vector<std::string> values;
  state_->attempt(name, [&] {
    const Id array = state_->dataset(name);
    const std::int64_t count = state_->shape_of(array).rows;
    const std::size_t width = H5Tget_size(Id(H5Dget_type(array)));
    std::string padded(count * width, '\0');
    State::get(array, string_type(width), padded.data(), {{0, count}});
    state_->verify(name, {checksum(padded)}, {0, 1});
    for (std::size_t at = 0; at < padded.size(); at += width) {
      values.emplace_back(padded.substr(at, width).c_str());
    }
  });
  return values;
}

Eigen::MatrixXd Hdf5Reader::matrix(const std::string& name) const {
  const Shape whole = shape(name);
  return RowMajorMatrix::Map(array<double>(name).data(), whole.rows, whole.columns);
}

template <class T>
std::vector<T> Hdf5Reader::array(const std::string& name) const {
  const Shape whole = shape(name);
  std::vector<T> values(whole.rows * whole.columns);
  state_->read(name, values.data(), {{0, whole.rows}, {0, whole.columns}}, false);
  return values;
}

template <class T>
std::vector<T> Hdf5Reader::rows(const std::string& name, Share mine) const {
  const Window window{mine, {0, shape(name).columns}};
  state_->require_window(name, window);
  std::vector<T> values(mine.count * window.columns.count);
  state_->read(name, values.data(), window, true);
  return values;
}

RowMajorMatrix Hdf5Reader::block(const std::string& name, Share mine) const {
  return block(name, mine, {0, shape(name).columns});
}

RowMajorMatrix Hdf5Reader::block(const std::string& name, Share mine, Share columns) const {
  state_->require_window(name, {mine, columns});
  RowMajorMatrix values(mine.count, columns.count);
  state_->read(name, values.data(), {mine, columns}, true);
  return values;
}

template std::vector<double> Hdf5Reader::array(const std::string&) const;
template std::vector<std::int64_t> Hdf5Reader::array(const std::string&) const;
template std::vector<std::int32_t> Hdf5Reader::array(const std::string&) const;
template std::vector<double> Hdf5Reader::rows(const std::string&, Share) const;
template std::vector<std::int64_t> Hdf5Reader::rows(const std::string&, Share) const;
template std::vector<std::int32_t> Hdf5Reader::rows(const std::string&, Share) const;

}  // namespace backcast
