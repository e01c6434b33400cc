#include "backcast/storage/hdf5.hpp"

#include "backcast/storage/file.hpp"
#include "support/support.hpp"

namespace backcast::test {
namespace {

const std::vector<std::string> names = {"s1", "", "au\u00dfen"};
const std::vector<std::int32_t> cells = {3, -1, 7, 0};

void write_sample(const std::filesystem::path& path, const Matrix& tall) {
  const Block mine = my_rows(tall);
  Hdf5Writer file(world(), path);
  file.integer("version", 3);
  file.number("tolerance", 0.1);
  file.text("format", "sample");
  file.strings("sensors/names", names);
  file.array<std::int32_t>("mesh/cells", cells);
  file.matrix("small", tall.topRows(2));
  file.matrix("nothing", Matrix(3, 0));
  file.rows("whole", mine);
  file.columns("strips", mine.leftCols(3), 0, 5);
  file.columns("strips", mine.rightCols(2), 3, 5);
  EXPECT_FALSE(std::filesystem::exists(path));
  file.close();
}

void expect_sample(MPI_Comm comm, const std::filesystem::path& path, const Matrix& tall) {
  const Hdf5Reader file(comm, path);
  EXPECT_EQ(file.integer("version"), 3);
  EXPECT_EQ(file.number("tolerance"), 0.1);
  EXPECT_EQ(file.text("format"), "sample");
  EXPECT_EQ(file.strings("sensors/names"), names);
  EXPECT_EQ(file.array<std::int32_t>("mesh/cells"), cells);
  EXPECT_EQ(relative_error(file.matrix("small"), tall.topRows(2)), 0);
  EXPECT_EQ(file.matrix("nothing").rows(), 3);
  EXPECT_TRUE(file.has("version") && file.has("mesh/cells") && !file.has("other/cells"));
  const Share rows = even_share(comm, tall.rows());
  const Matrix mine = tall.middleRows(rows.first, rows.count);
  for (const char* name : {"whole", "strips"}) {
    EXPECT_EQ(relative_error(file.block(name, rows), mine), 0);
    EXPECT_EQ(relative_error(file.block(name, rows, {2, 2}), mine.middleCols(2, 2)), 0);
  }
}

TEST(Hdf5, ReadsBackOnAnyNumberOfRanks) {
  for (const Index rows : {2, 70001}) {
    const Scratch scratch;
    const Matrix tall = random_matrix(rows, 5, 1);
    write_sample(scratch / "f.h5", tall);
    expect_sample(world(), scratch / "f.h5", tall);
    expect_sample(MPI_COMM_SELF, scratch / "f.h5", tall);
  }
}

TEST(Hdf5, DamageIsRefusedOrHarmless) {
  const Scratch scratch;
  const Matrix tall = random_matrix(100, 5, 2);
  write_sample(scratch / "f.h5", tall);
  const std::string bytes = read_bytes(open_input(scratch / "f.h5").get(), 1 << 20);
  int refused = 0;
  for (std::size_t at = 0; at < bytes.size(); at += 199) {
    std::string damaged = bytes;
    damaged[at] ^= 0x10;
    try {
      expect_sample(world(), scratch.write("damaged.h5", damaged), tall);
    } catch (const InputError&) {
      ++refused;
    }
  }
  EXPECT_GE(refused, 2 * tall.size() * sizeof(double) / 199);
  for (const std::string& content : {bytes.substr(0, bytes.size() - 8), std::string("text")}) {
    const auto path = scratch.write("damaged.h5", content);
    EXPECT_THAT([&] { Hdf5Reader(world(), path); }, fails_with<InputError>("is damaged"));
  }
}

TEST(Hdf5, AnUnfinishedFileNeverAppears) {
  const Scratch scratch;
  Hdf5Writer(world(), scratch / "f.h5").integer("version", 1);
  MPI_Barrier(world());
  EXPECT_TRUE(std::filesystem::is_empty(scratch / ""));
  EXPECT_THAT([&] { Hdf5Writer(world(), scratch / "missing/f.h5"); },
              fails_with<ComputeError>("cannot write"));
}

}  // namespace
}  // namespace backcast::test
