#include "backcast/model/matrix_system.hpp"

#include "backcast/model/noise_file.hpp"
#include "backcast/storage/matrix_file.hpp"
#include "support/support.hpp"

namespace backcast::test {
namespace {

using Variables = std::vector<std::pair<std::string, Matrix>>;

System system_of(const Variables& variables) {
  const Scratch scratch;
  on_root(world(), [&] { write_matlab(scratch / "s.mat", variables); });
  return read_system(world(), {.all = scratch / "s.mat"});
}

TEST(MatrixSystem, HoldsTheFilesMatrices) {
  for (const Index n : {1, 2, 7}) {
    const Matrix a = random_matrix(n, n, 1);
    const Matrix e = random_matrix(n, n, 2);
    const Matrix b = random_matrix(n, 2, 3);
    const Matrix c = random_matrix(3, n, 4);
    const System system = system_of({{"A", a}, {"B", b}, {"C", c}, {"E", e}});
    EXPECT_EQ(relative_error(to_dense(system.a), a), 0);
    EXPECT_EQ(relative_error(to_dense(system.e), e), 0);
    EXPECT_EQ(relative_error(to_dense(system.b), b), 0);
    EXPECT_EQ(relative_error(system.sensors.apply(world(), my_rows(Matrix::Identity(n, n))), c), 0);
    EXPECT_THAT(system.sensor_names, testing::ElementsAre("y1", "y2", "y3"));
  }
}

TEST(MatrixSystem, TakesEachMatrixFromItsOwnFile) {
  const Scratch scratch;
  const System system = read_system(world(), {.a = scratch.write("a.csv", "-1,2\n0,-3\n"),
                                              .c = scratch.write("c.txt", "1\n0\n")});
  EXPECT_EQ(relative_error(to_dense(system.a), Matrix{{-1, 2}, {0, -3}}), 0);
  EXPECT_EQ(relative_error(to_dense(system.e), Matrix::Identity(2, 2)), 0);
  EXPECT_EQ(system.sensors.count(), 1);
  EXPECT_EQ(static_cast<Mat>(system.b), nullptr);
}

TEST(MatrixSystem, FindsTheStructureInAnyUnits) {
  const Matrix q = orthonormal_factor(random_matrix(4, 4, 1));
  const Matrix units = Vector{{1e-9, 1, 1e7, 1e-3}}.asDiagonal() * q;
  const auto with_signs = [&](double last) -> Matrix {
    return product_nt(units * Vector{{1, 2, 3, last}}.asDiagonal(), units);
  };
  const auto structure = [](const Matrix& a, const Matrix& e) {
    const System system = system_of({{"A", a}, {"C", Matrix::Ones(1, 4)}, {"E", e}});
    return std::array{system.definite_e, system.symmetric, system.decaying};
  };
  const Matrix definite = with_signs(4);
  EXPECT_EQ(structure(-definite, definite), (std::array{true, true, true}));
  EXPECT_EQ(structure(-with_signs(0), definite), (std::array{true, true, true}));
  EXPECT_EQ(structure(-with_signs(-1e-6), definite), (std::array{true, true, false}));
  EXPECT_EQ(structure(units, definite), (std::array{true, false, false}));
  EXPECT_EQ(structure(-definite, with_signs(-1)), (std::array{false, false, false}));
  EXPECT_THAT([&] { structure(-definite, with_signs(0)); }, fails_with<InputError>("singular"));
}

TEST(MatrixSystem, RefusesMatricesThatDoNotFit) {
  const Matrix a = -Matrix::Identity(3, 3);
  const Matrix c = Matrix::Ones(2, 3);
  const std::vector<std::pair<Variables, std::string>> cases = {
      {{{"A", a}}, "no matrix C, only 'A'"},
      {{{"A", c}, {"C", c}}, "must be square"},
      {{{"A", a}, {"C", c.transpose()}}, "is 3 x 2, but must have a column"},
      {{{"A", a}, {"C", c}, {"B", c}}, "must have a row"},
      {{{"A", a}, {"C", c}, {"E", c}}, "must be 3 x 3"},
      {{{"A", a}, {"C", c}, {"E", Vector{{1, 0, 1}}.asDiagonal()}}, "singular"},
      {{{"A", a}, {"C", c}, {"E", Matrix{{1, 2, 3}, {4, 5, 6}, {7, 8, 9}}}}, "singular"},
      {{{"A", a * NAN}, {"C", c}}, "must be finite"},
  };
  for (const auto& entry : cases) {
    EXPECT_THAT([&] { system_of(entry.first); }, fails_with<InputError>(entry.second));
  }
}

TEST(MatrixSystem, ReadsTheSteelRail) {
  const auto path = reference_file("data/rail1357.mat");
  if (!path) GTEST_SKIP();
  const System system = read_system(world(), {.all = *path});
  EXPECT_EQ(global_rows(system.e), 1357);
  EXPECT_EQ(system.sensors.count(), 6);
  EXPECT_TRUE(system.decaying);
}

TEST(NoiseFile, FollowsTheNamesIfThereAreAny) {
  const Scratch scratch;
  const auto read = [&](const std::string& content) {
    return read_noise_covariance(world(), scratch.write("n.csv", content), {"a", "b"});
  };
  for (const char* content : {"4,1\n1,1\n", "B,A\n1,1\n1,4\n", ",b,a\na,1,4\nb,1,1\n"}) {
    const Noise noise = read(content);
    EXPECT_THAT(noise.std, testing::ElementsAre(2, 1));
    EXPECT_EQ(relative_error(noise.correlation, Matrix{{1, 0.5}, {0.5, 1}}), 0);
  }
  EXPECT_EQ(read("1e-20,0\n0,1\n").correlation.size(), 0);
  for (const char* content :
       {"1\n", "1,2\n2,1\n", "1,1\n1,1\n", "1,0\n0.5,1\n", "-1,0\n0,1\n", "a,c\n1,0\n0,1\n"}) {
    EXPECT_THAT([&] { read(content); }, fails_with<InputError>("n.csv"));
  }
}

}  // namespace
}  // namespace backcast::test
