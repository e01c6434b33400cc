#include "backcast/propagate/spinup.hpp"

#include "backcast/model/compatibility.hpp"
#include "backcast/model/factor_prior.hpp"
#include "support/systems.hpp"

namespace backcast::test {
namespace {

Matrix covariance(const System& system, const Prior& prior) {
  const Matrix factor = covariance_factor(prior, system.rest.size());
  return product_nt(factor, factor);
}

}  // namespace

TEST(Spinup, FromInputsSolvesTheLyapunovEquation) {
  const System system = oscillators(40);
  const Matrix b = to_dense(system.b);
  const Matrix expected = lyapunov(generator(system), product_nt(b, b));
  for (const bool dense : {true, false}) {
    EXPECT_LT(relative_error(covariance(system, *spinup_prior(system, dense)), expected), 1e-11)
        << dense;
  }
}

TEST(Spinup, OnAMeshIsDrivenByWhiteNoiseInSpace) {
  for (const HeatPhysics& physics :
       {HeatPhysics{}, HeatPhysics{.velocity = {"8,3", "-velocity"}}}) {
    const HeatModel model = small_plate(7, physics);
    const Matrix mass = to_dense(model.system.e);
    const Matrix expected =
        lyapunov(generator(model.system), solve(mass, Matrix::Identity(36, 36)));
    for (const bool dense : {true, false}) {
      const auto prior = white_spinup_prior(model.system, &model.diffusion, dense);
      EXPECT_LT(relative_error(covariance(model.system, *prior), expected), 1e-9) << dense;
      const Matrix draws = gather(world(), prior->draw({3, Purpose::truth}, {0, 1000}));
      EXPECT_LT(relative_error(product_nt(draws, draws) / 1000, expected), 0.2)
          << dense;  // 4.5 sigma
    }
  }
}

TEST(Spinup, RefusesAnUnstableSystem) {
  System system = make_system(Matrix{{-1, 2, 0}, {0, 0.3, 1}, {0, 0, -4}}, Matrix::Ones(1, 3));
  system.b = to_sparse(Matrix::Ones(3, 1));
  for (const bool dense : {true, false}) {
    EXPECT_THAT([&] { spinup_prior(system, dense); }, fails_with<InputError>("stable"));
  }
}

TEST(Repair, LeavesJustTheNegativePartOfTheDrift) {
  const System system = oscillators(10);
  const Matrix factor = random_matrix(16, 3, 1);
  const FactorPrior prior(world(), my_rows(factor));
  EXPECT_FALSE(check_compatibility(system, prior).compatible());
  const auto drift = [&](const Matrix& gamma) -> Matrix {
    const Matrix half = product(generator(system), gamma);
    return half + half.transpose();
  };
  const SymmetricEigen before = symmetric_eigen(drift(product_nt(factor, factor)));
  const Matrix negative =
      product_nt(before.vectors * before.values.cwiseMin(0).asDiagonal(), before.vectors);
  for (const bool dense : {true, false}) {
    const auto repaired = repaired_prior(system, prior, dense);
    EXPECT_LT(relative_error(drift(covariance(system, *repaired)), negative), 1e-9) << dense;
    EXPECT_TRUE(check_compatibility(system, *repaired).compatible());
  }
}

}  // namespace backcast::test
