#include "backcast/storage/matrix_file.hpp"

#include <matio.h>
#include <petscviewer.h>

#include "backcast/storage/file.hpp"
#include "support/support.hpp"

namespace backcast::test {
namespace {

namespace fs = std::filesystem;

const Matrix sample{{1, 0, 3}, {0, -2, 4}};

void expect_matrix(const fs::path& source, const Matrix& expected) {
  EXPECT_EQ(relative_error(read_matrix(source).dense(), expected), 0) << source;
  EXPECT_EQ(relative_error(read_matrix(source).sparse().toDense(), expected), 0) << source;
}

void expect_refusal(const fs::path& source, const std::string& message) {
  EXPECT_THAT([&] { read_matrix(source); }, fails_with<InputError>(message));
}

std::string content_of(const fs::path& path) { return read_bytes(open_input(path).get(), 1 << 20); }

void write_every_kind(const fs::path& path, mat_ft version, matio_compression compression) {
  mat_t* const file = Mat_CreateVer(path.c_str(), nullptr, version);
  std::array<std::size_t, 2> shape{2, 3};
  const auto add = [&](const char* name, matio_classes kind, matio_types type, void* data,
                       int flags) {
    matvar_t* const variable = Mat_VarCreate(name, kind, type, 2, shape.data(), data, flags);
    Mat_VarWrite(file, variable, compression);
    Mat_VarFree(variable);
  };
  Matrix dense = sample;
  Eigen::Matrix<std::int16_t, 2, 3> whole = sample.cast<std::int16_t>();
  Eigen::Matrix<std::uint8_t, 2, 3> flags = (sample.array() != 0).cast<std::uint8_t>();
  std::array<mat_uint32_t, 4> rows{0, 1, 0, 1};
  std::array<mat_uint32_t, 4> starts{0, 1, 2, 4};
  std::array<double, 4> values{1, -2, 3, 4};
  std::array<std::uint8_t, 4> ones{1, 1, 1, 1};
  mat_sparse_t sparse{4, rows.data(), 4, starts.data(), 4, 4, values.data()};
  mat_sparse_t pattern{4, rows.data(), 4, starts.data(), 4, 4, ones.data()};
  mat_complex_split_t parts{dense.data(), dense.data()};
  add("dense", MAT_C_DOUBLE, MAT_T_DOUBLE, dense.data(), 0);
  add("whole", MAT_C_INT16, MAT_T_INT16, whole.data(), 0);
  add("flags", MAT_C_UINT8, MAT_T_UINT8, flags.data(), MAT_F_LOGICAL);
  add("complex", MAT_C_DOUBLE, MAT_T_DOUBLE, &parts, MAT_F_COMPLEX);
  add("pattern", MAT_C_SPARSE, MAT_T_UINT8, &pattern, MAT_F_LOGICAL);
  add("sparse", MAT_C_SPARSE, MAT_T_DOUBLE, &sparse, 0);
  Mat_Close(file);
}

TEST(MatrixFile, ReadsMatlabOfEveryVersionAndType) {
  for (const mat_ft version : {MAT_FT_MAT5, MAT_FT_MAT73}) {
    for (const matio_compression compression : {MAT_COMPRESSION_NONE, MAT_COMPRESSION_ZLIB}) {
      const Scratch scratch;
      on_root(world(), [&] { write_every_kind(scratch / "m.mat", version, compression); });
      for (const std::string name : {"dense", "whole", "sparse"}) {
        expect_matrix(scratch / ("m.mat:" + name), sample);
      }
      for (const std::string name : {"flags", "pattern"}) {
        expect_matrix(scratch / ("m.mat:" + name), (sample.array() != 0).cast<double>());
      }
      EXPECT_TRUE(read_matrix(scratch / "m.mat", "sparse").is_sparse());
      expect_refusal(scratch / "m.mat:complex", "not a real matrix");
      expect_refusal(scratch / "m.mat", "'dense'");
      const std::string bytes = content_of(scratch / "m.mat");
      scratch.write("cut.mat", bytes.substr(0, bytes.size() - 9));
      expect_refusal(scratch / "cut.mat:sparse", "cut short");
    }
  }
}

TEST(MatrixFile, NoticesDamageToCompressedNumbers) {
  const Scratch scratch;
  on_root(world(), [&] { write_every_kind(scratch / "m.mat", MAT_FT_MAT5, MAT_COMPRESSION_ZLIB); });
  const std::string bytes = content_of(scratch / "m.mat");
  for (std::size_t at = bytes.size() - 40; at < bytes.size(); at += 4) {
    std::string damaged = bytes;
    damaged[at] = static_cast<char>(~damaged[at]);
    scratch.write("damaged.mat", damaged);
    expect_refusal(scratch / "damaged.mat:sparse", "damaged");
  }
}

// Written by h5py, with `sample` as a dense and as a sparse variable.
TEST(MatrixFile, ReadsVersion73FromPython) {
  for (const std::string name : {"dense", "sparse"}) {
    expect_matrix(BACKCAST_SOURCE_DIR "/tests/data/h5py.mat:" + name, sample);
  }
}

TEST(MatrixFile, WritesMatlab) {
  const Scratch scratch;
  const Matrix bad = Matrix::Constant(1, 1, NAN);
  on_root(world(), [&] {
    write_matlab(scratch / "m.mat", {{"A", sample}, {"long_name", bad}, {"B", Matrix(2, 0)}});
  });
  expect_matrix(scratch / "m.mat:A", sample);
  expect_refusal(scratch / "m.mat:long_name", "entry (1, 1) is nan");
}

TEST(MatrixFile, ReadsTextOfEveryForm) {
  const Scratch scratch;
  const std::string banner = "%%MatrixMarket matrix ";
  const Matrix symmetric{{1, 2}, {2, 0}};
  const Matrix skew{{0, -2}, {2, 0}};
  const std::vector<std::pair<std::string, Matrix>> cases = {
      {banner + "coordinate real general\n%\"\n2 3 5\n1 1 1\n2 2 -2\n1 3 3D0\n2 3 1\n2 3 3",
       sample},
      {banner + "array integer general\r\n2 3\r\n1\r\n0\r\n0\r\n-2\r\n3\r\n4\r\n", sample},
      {banner + "coordinate integer symmetric\n2 2 2\n1 1 1\n2\t1  2\n", symmetric},
      {banner + "array real symmetric\n2 2\n1\n2\n0\n", symmetric},
      {banner + "coordinate real skew-symmetric\n2 2 1\n2 1 2\n", skew},
      {banner + "array real skew-symmetric\n2 2\n2\n", skew},
      {banner + "coordinate pattern general\n2 2 2\n1 1\n2 2\n", Matrix::Identity(2, 2)},
      {"1,0,3\n0,-2,4\n", sample},
      {"# saved\n 1.0e0 0 3\n 0 -2 4\n", sample},
      {"a;b;c\n1,0;0;3\n0;-2;4\n", sample},
      {"mean\n1\n0\n", sample.col(0)},
  };
  for (const auto& [content, matrix] : cases) expect_matrix(scratch.write("m", content), matrix);
}

TEST(MatrixFile, RefusesTextThatLies) {
  const Scratch scratch;
  const std::string general = "%%MatrixMarket matrix coordinate real general\n";
  const std::vector<std::pair<std::string, std::string>> cases = {
      {general + "2 2 1000000000000\n1 1 1\n", "more than the file holds"},
      {general + "1e30 1e30 1\n1 1 1\n", "beyond this PETSc's indices"},
      {general + "-2 2 1\n1 1 1\n", "empty or damaged"},
      {general + "2 2 2\n1 1 1\n", "cut short"},
      {general + "2 2 1\n1 1 1\n2 2 1\n", "line 4: there are more entries"},
      {general + "2 2 1\n0 1 1\n", "line 3: the index 0"},
      {general + "2 2 1\n1 1 nan\n", "line 3"},
      {"%%MatrixMarket matrix coordinate real symmetric\n2 2 2\n1 2 1\n2 1 1\n", "one triangle"},
      {"%%MatrixMarket matrix array complex general\n1 1\n1 0\n", "'real'"},
      {"1,2\n3\n", "line 2"},
      {"NaN\n1\n", "line 1"},
  };
  for (const auto& [content, message] : cases) expect_refusal(scratch.write("m", content), message);
}

TEST(MatrixFile, ReadsWhatPetscWrites) {
  const Scratch scratch;
  const auto save = [&](const std::string& name, auto* object, PetscViewerFormat format) {
    Owned<PetscViewer, PetscViewerDestroy> viewer;
    check(PetscViewerBinaryOpen(world(), (scratch / name).c_str(), FILE_MODE_WRITE, viewer.out()));
    check(PetscViewerPushFormat(viewer, format));
    check(PetscObjectView(reinterpret_cast<PetscObject>(object), viewer));
  };
  const OwnedMat sparse = to_sparse(sample);
  OwnedMat dense;
  check(MatConvert(sparse, MATDENSE, MAT_INITIAL_MATRIX, dense.out()));
  OwnedVec sums;
  check(MatCreateVecs(sparse, nullptr, sums.out()));
  check(MatGetRowSum(sparse, sums));
  save("sparse", static_cast<Mat>(sparse), PETSC_VIEWER_DEFAULT);
  save("dense", static_cast<Mat>(dense), PETSC_VIEWER_NATIVE);
  save("vector", static_cast<Vec>(sums), PETSC_VIEWER_DEFAULT);
  MPI_Barrier(world());
  expect_matrix(scratch / "sparse", sample);
  expect_matrix(scratch / "dense", sample);
  expect_matrix(scratch / "vector", sample.rowwise().sum());

  std::string bytes = content_of(scratch / "sparse");
  expect_refusal(scratch.write("long", bytes + std::string(32, '\1')), "longer than its header");
  bytes[3 * sizeof(PetscInt)] = 0x70;
  expect_refusal(scratch.write("lying", bytes), "shorter than its header");
}

}  // namespace
}  // namespace backcast::test
