#include "backcast/fem/sites.hpp"

#include <cmath>
#include <numbers>

#include "backcast/fem/field.hpp"
#include "backcast/petsc/ledger.hpp"
#include "support/meshes.hpp"

namespace backcast::test {
namespace {

Vector read_sites(const Space& space, const std::vector<Site>& sites, const std::string& field) {
  const Functionals functionals = functionals_at(space, sites);
  return functionals.apply(world(), interpolate(space, Expression(field, ""))) + functionals.offset;
}

// The lattice holds vertices, edges, the walls and the boundaries between the ranks.
TEST(Sites, CountOnceWhereverTheyAre) {
  for (const Box& box : boxes_of_every_shape()) {
    const auto d = static_cast<int>(box.counts.size());
    const std::string field = std::array{"1+x^2", "1+x^2-x*y", "1+x^2-x*y+y*z"}[d - 1];
    std::vector<Site> sites;
    std::vector<double> expected;
    for (int i = 0; i < std::pow(13, d); ++i) {
      Point x = Point::Zero();
      for (int axis = 0, rest = i; axis < d; ++axis, rest /= 13) {
        x[axis] = box.size[axis] * (rest % 13) / 12;
      }
      sites.push_back({"s", {x.data(), x.data() + d}});
      expected.push_back(1 + x[0] * x[0] - x[0] * x[1] + x[1] * x[2]);
    }
    Mesh mesh = box_mesh(world(), box);
    const auto fixed = Coefficient(field, "").by_label(mesh.tags().boundaries, d);
    EXPECT_LT(relative_error(read_sites({std::move(mesh), 2, fixed}, sites, field),
                             Eigen::Map<Vector>(expected.data(), std::ssize(expected))),
              1e-13);
  }
}

TEST(Sites, SeeNothingFromADirichletWall) {
  const Space space(box_mesh(world(), {{7, 3}, {0.7, 0.3}}), 1, std::vector(4, Components{20.0}));
  const Functionals wall = functionals_at(space, std::vector<Site>{{"wall", {0.7, 0.13}}});
  EXPECT_EQ(wall.local.nonZeros(), 0);
  EXPECT_NEAR(wall.offset[0], 20, 1e-13);
}

// The mean of x^2 over a ball about c is c^2 + r^2 / (d + 2), whether cells are large or small.
TEST(Sites, AverageOverBalls) {
  for (const Box& box : boxes_of_every_shape()) {
    const auto d = static_cast<int>(box.counts.size());
    const Space space = free_space(box_mesh(world(), box), 2);
    for (const double radius : {1e-3, 0.45}) {
      const Site ball{"ball", std::vector(d, 0.5), radius};
      const double mean = read_sites(space, {ball}, "(x-0.5)^2")[0];
      EXPECT_NEAR(mean / (radius * radius) * (d + 2), 1, 5e-3) << d << "D, radius " << radius;
    }
  }
  const Space square = free_space(box_mesh(world(), {{9, 9}}), 1);
  EXPECT_NEAR(read_sites(square, {{"half", {0, 0.5}, 0.3}}, "x")[0], 0.4 / std::numbers::pi, 3e-5);
}

TEST(Sites, AverageOverRegionsAndBoundaries) {
  const Space space = free_space(read_gmsh(world(), data_file("brick.msh")), 2);
  const std::vector<Site> sites = {{.region = "Right Half"}, {.region = "joint"}};
  EXPECT_LT(relative_error(read_sites(space, sites, "x^2+y"), Vector{{13.0 / 12, 0.75}}), 1e-13);
  EXPECT_THAT([&] { read_sites(space, {{.region = "rigth"}}, "x"); },
              fails_with<InputError>("regions: 'left half', 'right half'; boundaries: 'end'"));
}

TEST(Sites, MoveOntoACurvedWall) {
  const Space space = free_space(read_gmsh(world(), data_file("gmsh/text41.msh")), 1);
  const double angle = std::numbers::pi / 16;  // midway along the first of four chords
  const Vector x = read_sites(space, {{"skin", {std::cos(angle), std::sin(angle)}}}, "x");
  EXPECT_NEAR(x[0], std::pow(std::cos(angle), 2), 1e-8);
  const Site bead{"bead", {std::cos(angle), std::sin(angle)}, 1e-3};
  EXPECT_NEAR(read_sites(space, {bead}, "x")[0],
              x[0] - 4e-3 / (3 * std::numbers::pi) * std::cos(angle), 1e-6);
  EXPECT_THAT(ledger().notes, testing::Contains(testing::HasSubstr("'skin' was 0.0192 outside")));
}

TEST(Sites, AreRefusedOutsideTheMesh) {
  const Space space = free_space(read_gmsh(world(), data_file("hole.msh")), 1);
  const auto placing = [&](const std::vector<double>& position, double radius = 0) {
    return [=, &space] { read_sites(space, {{"T1", position, radius, "", "s.csv:4"}}, "x"); };
  };
  EXPECT_THAT(placing({1.005, 0.3}),
              fails_with<InputError>("s.csv:4: 'T1' at (1.005, 0.3) is 0.005 outside the mesh"));
  EXPECT_THAT(placing({0.5, 0.5}), fails_with<InputError>("is 0.196 outside"));
  EXPECT_THAT(placing({0.5, 0.5}, 0.1), fails_with<InputError>("is 0.196 outside"));
  EXPECT_THAT(placing({1e300, -1e300}), fails_with<InputError>("outside the mesh"));
  EXPECT_THAT(placing({0.1}), fails_with<InputError>("has 1 coordinate(s)"));
  EXPECT_THAT(placing({0.1, 0.1, 0.1}), fails_with<InputError>("has 3 coordinate(s)"));
  EXPECT_THAT(placing({0.1, 0.1}, -1), fails_with<InputError>("radius"));
}

}  // namespace
}  // namespace backcast::test
