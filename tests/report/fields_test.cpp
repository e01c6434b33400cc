#include "backcast/report/fields.hpp"

#include <sys/resource.h>

#include <csignal>
#include <cstring>
#include <fstream>

#include "backcast/storage/hdf5.hpp"
#include "support/meshes.hpp"

namespace backcast::test {
namespace {

using testing::HasSubstr;

std::string content_of(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

// Follows the offset of a named array into the appended data.
template <class T>
std::vector<T> vtu_array(const std::string& file, const std::string& name) {
  const std::size_t attribute = file.find("offset=\"", file.find("Name=\"" + name + '"'));
  const std::size_t at = file.find('_', file.find("<AppendedData")) + 1 +
                         std::stoul(file.substr(attribute + std::strlen("offset=\""), 20));
  std::uint64_t bytes = 0;
  std::memcpy(&bytes, &file.at(at), sizeof bytes);
  std::vector<T> values(bytes / sizeof(T));
  std::memcpy(values.data(), &file.at(at + sizeof bytes), bytes);
  return values;
}

NodalMesh two_triangles(MPI_Comm comm) {
  return free_space(box_mesh(comm, {{1, 1}}), 2).nodal_mesh();
}

std::vector<NodalField> fields_on(const NodalMesh& mesh) {
  return {{"mean", mesh.points.col(0)}, {"a<b", mesh.points.col(1)}};
}

TEST(Vtu, HoldsQuadraticCellsAndIsTheSameOnAnyNumberOfRanks) {
  const Scratch scratch;
  const auto written_by = [&](MPI_Comm comm, const std::filesystem::path& path) {
    const NodalMesh mesh = two_triangles(comm);
    write_vtu(comm, path, mesh, fields_on(mesh));
    MPI_Barrier(comm);
    return content_of(path);
  };
  const std::string file = written_by(world(), scratch.write("all.vtu", std::string(9999, 'x')));
  EXPECT_EQ(file, written_by(PETSC_COMM_SELF, scratch / fmt::format("{}.vtu", rank_of(world()))));
  EXPECT_THAT(file, HasSubstr(R"(NumberOfPoints="9" NumberOfCells="2")"));
  EXPECT_EQ(vtu_array<double>(file, "mean"), (std::vector{0., 1., 0., 1., .5, 0., .5, 1., .5}));
  EXPECT_EQ(vtu_array<double>(file, "a&#60;b"), (std::vector{0., 0., 1., 1., 0., .5, .5, .5, 1.}));
  EXPECT_THAT(vtu_array<std::int64_t>(file, "connectivity"),
              testing::ElementsAre(0, 1, 3, 4, 7, 6, 0, 3, 2, 6, 8, 5));
  EXPECT_THAT(vtu_array<std::int64_t>(file, "offsets"), testing::ElementsAre(6, 12));
  EXPECT_THAT(vtu_array<std::uint8_t>(file, "types"), testing::ElementsAre(22, 22));
}

TEST(Vtu, FailsOnEveryRankIfItCannotBeWritten) {
  const Scratch scratch;
  const NodalMesh mesh = two_triangles(world());
  EXPECT_THAT([&] { write_vtu(world(), scratch / "missing/a.vtu", mesh, {}); },
              fails_with<ComputeError>("cannot write"));
}

// A limit on the size of files stands in for a disk that fills up.
TEST(Vtu, FailsOnEveryRankIfOneRunsOutOfRoom) {
  const Scratch scratch;
  const NodalMesh mesh = free_space(box_mesh(world(), {{100, 100}}), 1).nodal_mesh();
  write_vtu(world(), scratch / "whole.vtu", mesh, fields_on(mesh));
  rlimit before{};
  getrlimit(RLIMIT_FSIZE, &before);
  const rlimit tight{file_size(scratch / "whole.vtu") - 1000, before.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &tight);
  EXPECT_THAT([&] { write_vtu(world(), scratch / "cut.vtu", mesh, fields_on(mesh)); },
              fails_with<ComputeError>("cannot write"));
  setrlimit(RLIMIT_FSIZE, &before);
  std::signal(SIGXFSZ, handler);
}

TEST(Xdmf, DescribesTheArraysOfItsHdf5File) {
  const Scratch scratch;
  const NodalMesh mesh = two_triangles(world());
  write_xdmf(world(), scratch / "u.xdmf", mesh, fields_on(mesh));
  const std::string text = content_of(scratch / "u.xdmf");
  EXPECT_THAT(text, HasSubstr(R"(TopologyType="Triangle_6" NumberOfElements="2")"));
  EXPECT_THAT(text, HasSubstr(R"(Dimensions="9 1">u.h5:/fields/mean<)"));
  const Hdf5Reader arrays(world(), scratch / "u.h5");
  EXPECT_EQ(arrays.block("fields/mean", even_share(world(), 9)), mesh.points.col(0));
  EXPECT_EQ(arrays.rows<std::int64_t>("mesh/cells", even_share(world(), 2)), mesh.cells);
}

TEST(Series, ListsItsFramesByTime) {
  const Scratch scratch;
  write_series(world(), scratch / "u.pvd", std::vector<Frame>{{0.1, scratch / "u_0.vtu"}});
  EXPECT_THAT(content_of(scratch / "u.pvd"), HasSubstr(R"(timestep="0.1" file="u_0.vtu")"));
}

}  // namespace
}  // namespace backcast::test
