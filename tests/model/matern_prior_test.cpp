#include "backcast/model/matern_prior.hpp"

#include <cmath>

#include "backcast/fem/sites.hpp"
#include "backcast/petsc/ledger.hpp"
#include "support/meshes.hpp"

namespace backcast::test {
namespace {

std::shared_ptr<const Space> insulated(const Box& box, int degree) {
  return std::make_shared<const Space>(free_space(box_mesh(world(), box), degree));
}

Matrix covariance_at(const Prior& prior, const Space& space, const std::vector<Site>& sites) {
  const Functionals points = functionals_at(space, sites);
  return points.apply(world(), prior.apply(points.columns(0, points.count())));
}

TEST(MaternPrior, HasTheMaternCovarianceFarFromTheWalls) {
  const auto rod = insulated({{200}, {10e-3}}, 2);
  const Matrix line =
      covariance_at(*make_matern_prior(rod, {3, 1e-3}), *rod, {{"", {5e-3}}, {"", {5.5e-3}}});
  const double x = std::sqrt(12) / 2;
  EXPECT_NEAR(line(0, 0), 9, 1e-4);
  EXPECT_NEAR(line(0, 1), 9 * (1 + x) * std::exp(-x), 1e-4);
  EXPECT_THAT(ledger().notes, testing::Contains(testing::HasSubstr(
                                  "deviation of 3 (for 3) at the middle of the mesh, and a "
                                  "correlation of 0.14 (for 0.14) at a distance of 0.001")));

  const auto plate = insulated({{40, 40}, {4, 4}}, 2);
  const Matrix plane =
      covariance_at(*make_matern_prior(plate, {1, 1}), *plate, {{"", {2, 2}}, {"", {2.5, 2}}});
  EXPECT_NEAR(plane(0, 0), 1, 0.01);
  EXPECT_NEAR(plane(0, 1), std::sqrt(2) * std::cyl_bessel_k(1, std::sqrt(2)), 1e-3);
}

// Insulated walls would raise it by 41%, and corners by 100%.
TEST(MaternPrior, KeepsItsStandardDeviationLevelAtWallsAndCorners) {
  for (const double exponent : {2.0, 2.5, 3.0}) {
    const auto prior = make_matern_prior(insulated({{30, 30}}, 1), {2, 0.3, exponent});
    const Matrix deviation = gather(world(), prior->variance(1e-4).value().values).cwiseSqrt() / 2;
    EXPECT_GT(deviation.minCoeff(), 0.85) << exponent;
    EXPECT_LT(deviation.maxCoeff(), 1.15) << exponent;
  }
}

TEST(MaternPrior, IsOneCovarianceInEveryFormAtTheUnknowns) {
  const auto space = std::make_shared<const Space>(box_mesh(world(), {{6, 5}}), 1,
                                                   std::vector<Components>{{0.0}, {}, {0.0}, {}});
  for (const double exponent : {2.0, 3.0}) {
    const auto prior = make_matern_prior(space, {2, 0.5, exponent});
    const Numbering& unknowns = space->unknowns();
    const Block identity = Matrix::Identity(unknowns.total, unknowns.total)
                               .middleRows(unknowns.first, unknowns.count());
    const Matrix gamma = gather(world(), prior->apply(identity));
    EXPECT_LT(relative_error(gather(world(), prior->Prior::apply(identity)), gamma), 1e-12);
    EXPECT_LT(relative_error(gather(world(), prior->variance(1e-5)->values), gamma.diagonal()),
              1e-5);
    const Matrix draws = gather(world(), prior->draw({1, Purpose::sample}, {0, 4000}));
    EXPECT_LT(relative_error(product_nt(draws, draws) / 4000, gamma), 5 * std::sqrt(2.0 / 4000));
  }
}

}  // namespace
}  // namespace backcast::test
