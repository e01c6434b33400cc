#include "backcast/spectral/eigenbasis.hpp"

#include <numbers>

#include "backcast/model/heat_model.hpp"
#include "backcast/petsc/ledger.hpp"
#include "backcast/spectral/basis_file.hpp"
#include "support/support.hpp"

namespace backcast::test {
namespace {

using std::numbers::pi;

/// Products of linear elements, whose spectrum is known and has repeated values.
HeatModel grid(std::vector<std::int64_t> counts, std::vector<double> size = {},
               const HeatPhysics& physics = {}) {
  return make_heat_model(box_mesh(world(), {std::move(counts), std::move(size), false}), physics,
                         {});
}

Eigenbasis basis_of(const HeatModel& model, Index count) {
  Eigenbasis basis(model.diffusion.stiffness, model.diffusion.mass, model.space->coordinates());
  basis.extend(count);
  return basis;
}

Vector grid_spectrum(int cells, int dimension, bool insulated = false) {
  std::vector<double> sums{0};
  for (int axis = 0; axis < dimension; ++axis) {
    for (const double sum : std::exchange(sums, {})) {
      for (int k = insulated ? 0 : 1; k < cells + (insulated ? 1 : 0); ++k) {
        const double cosine = std::cos(k * pi / cells);
        sums.push_back(sum + 6 * cells * cells * (1 - cosine) / (2 + cosine));
      }
    }
  }
  std::ranges::sort(sums);
  return Eigen::Map<Vector>(sums.data(), std::ssize(sums));
}

Matrix at_nodes(const HeatModel& model, const Eigenbasis& basis, Index count) {
  return gather(world(), model.space->to_nodes(basis.vectors().middle(0, count)));
}

void expect_complete(const Eigenbasis& basis, const Vector& exact) {
  const Index count = basis.count();
  EXPECT_LT(relative_error(basis.values(), exact.head(count)), 1e-10);
  EXPECT_LT(relative_error(basis.coefficients(basis.vectors().middle(0, count)),
                           Matrix::Identity(count, count)),
            1e-8);
  if (count == exact.size()) return;
  EXPECT_GT(basis.next_value(), exact[count - 1] * (1 + 1e-9));
  EXPECT_LE(basis.next_value(), exact[count]);
}

TEST(Eigenbasis, MissesNoCopyForAnyCount) {
  for (const auto& [cells, dimension] : {std::pair(16, 2), {7, 3}}) {
    const HeatModel model = grid(std::vector<std::int64_t>(dimension, cells));
    const Vector exact = grid_spectrum(cells, dimension);
    for (Index count = 1; count <= 60; ++count) {
      const Eigenbasis basis = basis_of(model, count);
      EXPECT_GE(basis.count(), count);
      EXPECT_TRUE(basis.certified());
      expect_complete(basis, exact);
      EXPECT_EQ(basis.whole_clusters(count),
                (exact.array() < exact[count - 1] * (1 + 1e-9)).count());
    }
  }
}

TEST(Eigenbasis, ReachesTheTopOfTheSpectrum) {
  for (const auto& [cells, dimension] : {std::pair(2, 1), {3, 2}, {150, 1}, {15, 2}, {6, 3}}) {
    const Eigenbasis basis = basis_of(grid(std::vector<std::int64_t>(dimension, cells)), 1000);
    EXPECT_EQ(basis.count(), basis.unknowns());
    EXPECT_EQ(basis.next_value(), std::numeric_limits<double>::infinity());
    expect_complete(basis, grid_spectrum(cells, dimension));
  }
}

TEST(Eigenbasis, ExtendsToABound) {
  const Vector exact = grid_spectrum(20, 2);
  Eigenbasis basis = basis_of(grid({20, 20}), 3);
  EXPECT_EQ(basis.count_below(2000), (exact.array() < 2000).count());
  basis.extend_to(2000);
  EXPECT_GE(basis.next_value(), 2000);
  expect_complete(basis, exact);
}

TEST(Eigenbasis, TakesAnInsulatedBodyAndAnyUnits) {
  expect_complete(basis_of(grid({12, 12}, {}, {.flux = 0.0}), 30), grid_spectrum(12, 2, true));
  for (const double side : {1e-6, 1e5}) {
    expect_complete(basis_of(grid({12, 12}, {side, side}), 30), grid_spectrum(12, 2) / side / side);
  }
}

TEST(Eigenbasis, TheFirstClusterFollowsXThenY) {
  const HeatModel model = grid({12, 12});
  const Matrix points = gather(world(), model.space->nodal_mesh().points);
  const auto wave = [&](int j, int k) -> Vector {
    return ((j * pi * points.col(0)).array().sin() * (k * pi * points.col(1)).array().sin())
        .matrix()
        .normalized();
  };
  Matrix expected(points.rows(), 3);
  expected << wave(1, 1), -wave(2, 1), -wave(1, 2);  // with positive moments of 1, x and y
  EXPECT_LT(relative_error(at_nodes(model, basis_of(model, 3), 3).colwise().normalized(), expected),
            1e-9);
}

TEST(Eigenbasis, EveryRouteGivesTheSameVectors) {
  const HeatModel model = grid({10, 10, 10});
  const Matrix expected = at_nodes(model, basis_of(model, 20), 20);
  for (const auto& [name, value, certified] : {std::tuple("-eps_type", "krylovschur", true),
                                               {"-eps_type", "lobpcg", true},
                                               {"-memory", "1e-6", false}}) {
    const ScopedOption option(name, value);
    Eigenbasis basis = basis_of(model, 4);
    basis.extend(20);
    EXPECT_EQ(basis.certified(), certified);
    EXPECT_LT(relative_error(basis.values(), grid_spectrum(10, 3).head(basis.count())), 1e-10);
    EXPECT_LT(relative_error(at_nodes(model, basis, 20), expected), 1e-6) << value;
  }
  EXPECT_THAT(ledger().notes, testing::Contains(testing::HasSubstr("not certified")));
}

TEST(Eigenbasis, SlepcSolvesSmallProblemsToo) {
  const ScopedOption option("-eps_type", "krylovschur");
  Eigenbasis basis = basis_of(grid({12, 12}), 3);
  basis.extend(100);
  expect_complete(basis, grid_spectrum(12, 2));
}

TEST(Eigenbasis, RefusesALooseTolerance) {
  const ScopedOption option("-eps_tol", "0.1");
  EXPECT_THAT([] { basis_of(grid({30, 30}), 20); }, fails_with<ComputeError>("-eps_"));
}

TEST(BasisFile, ReadsBackAndExtendsOnItsOwnMeshAlone) {
  const Scratch scratch;
  const HeatModel model = grid({14, 14});
  const Eigenbasis saved = basis_of(model, 70);
  save_eigenbasis(scratch / "modes.h5", saved, *model.space);
  const auto load = [&](const HeatModel& target) {
    Eigenbasis basis = basis_of(target, 0);
    load_eigenbasis(scratch / "modes.h5", basis, *target.space);
    return basis;
  };
  Eigenbasis loaded = load(model);
  EXPECT_EQ(at_nodes(model, loaded, loaded.count()), at_nodes(model, saved, saved.count()));
  loaded.extend(100);
  expect_complete(loaded, grid_spectrum(14, 2));

  EXPECT_THAT([&] { load(grid({14, 15})); }, fails_with<InputError>("another mesh"));
  EXPECT_THAT([&] { load(grid({14, 14}, {1, 1.001})); }, fails_with<InputError>("another mesh"));
  EXPECT_THAT([&] { load(grid({14, 14}, {}, {.flux = 0.0})); }, fails_with<InputError>("boundary"));
}

}  // namespace
}  // namespace backcast::test
