#include <fmt/format.h>

#include <bit>

#include "backcast/petsc/comm.hpp"
#include "backcast/petsc/error.hpp"
#include "backcast/report/fields.hpp"
#include "backcast/report/page.hpp"

namespace backcast {
namespace {

// A file in which each rank writes its own ranges. A failure is kept until close(), so that the
// ranks stay in step.
class SharedFile {
 public:
  SharedFile(MPI_Comm comm, std::filesystem::path path) : comm_(comm), path_(std::move(path)) {
    record(MPI_File_open(comm, path_.c_str(), MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL,
                         &file_));
    throw_if_failed();
    record(MPI_File_set_size(file_, 0));
    MPI_Barrier(comm);
  }
  ~SharedFile() {
    if (file_ != MPI_FILE_NULL) MPI_File_close(&file_);
  }
  SharedFile(const SharedFile&) = delete;
  SharedFile& operator=(const SharedFile&) = delete;

  void write(std::int64_t offset, const void* data, std::int64_t bytes) {
    constexpr std::int64_t piece = 1 << 30;  // MPI counts in int
    for (std::int64_t done = 0; done < bytes && failure_.empty(); done += piece) {
      const int count = static_cast<int>(std::min(piece, bytes - done));
      MPI_Status status{};
      int written = 0;
      record(MPI_File_write_at(file_, offset + done, static_cast<const char*>(data) + done, count,
                               MPI_BYTE, &status));
      MPI_Get_count(&status, MPI_BYTE, &written);
      if (written != count) failure_ = "the disk is full or failing";
    }
  }

  void close() {
    record(MPI_File_close(&file_));
    throw_if_failed();
  }

 private:
  void record(int code) {
    if (code == MPI_SUCCESS) return;
    int length = 0;
    failure_.resize(MPI_MAX_ERROR_STRING);
    MPI_Error_string(code, failure_.data(), &length);
    failure_.resize(length);
  }

  void throw_if_failed() const {
    together(comm_, [&] {
      if (!failure_.empty()) throw ComputeError("cannot write {}: {}", path_.string(), failure_);
    });
  }

  MPI_Comm comm_;
  std::filesystem::path path_;
  MPI_File file_ = MPI_FILE_NULL;
  std::string failure_;
};

// The XML that describes the arrays, which follow it, each after its length in bytes.
class Layout {
 public:
  explicit Layout(MPI_Comm comm) : comm_(comm) {}

  void add_text(const std::string& text) { header_ += text + '\n'; }

  // The values must live until the file is written.
  template <class T>
  void add_array(const std::string& name, std::span<const T> mine, int components = 1) {
    const char* const type =
        std::is_same_v<T, double> ? "Float64" : (sizeof(T) == 1 ? "UInt8" : "Int64");
    add_text(fmt::format(
        R"(<DataArray type="{}" Name="{}" NumberOfComponents="{}" format="appended" offset="{}"/>)",
        type, escape_html(name), components, end_));
    const auto bytes = static_cast<std::int64_t>(mine.size_bytes());
    arrays_.push_back({end_, sum_over(comm_, bytes), offset_of(comm_, bytes), bytes, mine.data()});
    end_ += length_size + arrays_.back().length;
  }

  void write(const std::filesystem::path& path) const {
    const std::string head = header_ + "<AppendedData encoding=\"raw\">\n_";
    const std::string tail = "\n</AppendedData>\n</VTKFile>\n";
    const bool root = rank_of(comm_) == 0;
    SharedFile file(comm_, path);
    if (root) file.write(0, head.data(), std::ssize(head));
    for (const Array& array : arrays_) {
      const std::int64_t start = std::ssize(head) + array.start;
      if (root) file.write(start, &array.length, length_size);
      file.write(start + length_size + array.my_start, array.mine, array.my_length);
    }
    if (root) file.write(std::ssize(head) + end_, tail.data(), std::ssize(tail));
    file.close();
  }

 private:
  static constexpr std::int64_t length_size = sizeof(std::int64_t);

  struct Array {
    std::int64_t start;
    std::int64_t length;
    std::int64_t my_start;
    std::int64_t my_length;
    const void* mine;
  };

  MPI_Comm comm_;
  std::string header_;
  std::vector<Array> arrays_;
  std::int64_t end_ = 0;
};

std::uint8_t vtk_cell_type(const Element& element) {
  constexpr std::array<std::array<std::uint8_t, 5>, 2> by_degree_and_shape = {
      {{3, 5, 9, 10, 12}, {21, 22, 28, 24, 29}}};
  return by_degree_and_shape[element.degree - 1][static_cast<int>(element.shape)];
}

}  // namespace

void write_vtu(MPI_Comm comm, const std::filesystem::path& file, const NodalMesh& mesh,
               std::span<const NodalField> fields) {
  const Block points = mesh.points_in_space();
  const int size = mesh.element.size();
  const std::vector<std::uint8_t> types(mesh.cells.size() / size, vtk_cell_type(mesh.element));
  std::vector<std::int64_t> ends(types.size());
  std::int64_t end = offset_of(comm, std::ssize(mesh.cells));
  for (std::int64_t& entry : ends) entry = end += size;

  Layout layout(comm);
  layout.add_text(fmt::format(
      R"(<?xml version="1.0"?>
<VTKFile type="UnstructuredGrid" version="1.0" byte_order="{}Endian" header_type="UInt64">
<UnstructuredGrid>
<Piece NumberOfPoints="{}" NumberOfCells="{}">
<Points>)",
      std::endian::native == std::endian::little ? "Little" : "Big", sum_over(comm, points.rows()),
      sum_over(comm, std::ssize(types))));
  layout.add_array<double>("Points", {points.data(), points.data() + points.size()}, 3);
  layout.add_text("</Points>\n<Cells>");
  layout.add_array<std::int64_t>("connectivity", mesh.cells);
  layout.add_array<std::int64_t>("offsets", ends);
  layout.add_array<std::uint8_t>("types", types);
  layout.add_text("</Cells>");
  layout.add_text(fields.empty()
                      ? "<PointData>"
                      : fmt::format(R"(<PointData Scalars="{}">)", escape_html(fields[0].name)));
  for (const auto& [name, values] : fields) {
    layout.add_array<double>(name, {values.data(), values.data() + values.size()});
  }
  layout.add_text("</PointData>\n</Piece>\n</UnstructuredGrid>");
  layout.write(file);
}

}  // namespace backcast
