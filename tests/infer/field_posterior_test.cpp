#include "backcast/infer/field_posterior.hpp"

#include "backcast/fem/field.hpp"
#include "backcast/infer/consistency.hpp"
#include "support/oracle.hpp"

namespace backcast::test {
namespace {

struct Plate {
  HeatModel heat;
  Eigenbasis basis{heat.diffusion.stiffness, heat.diffusion.mass, heat.space->coordinates()};

  explicit Plate(const HeatPhysics& physics = {.diffusivity = 0.05})
      : heat(make_heat_model(box_mesh(world(), {{16, 16}}), physics, {})) {}

  [[nodiscard]] Vector field(const std::string& text) const {
    return interpolate(*heat.space, {text, "test"});
  }

  [[nodiscard]] Vector data(const FieldModel& model) {
    return model.simulate(basis, heat.system.rest + field("8*x*(1-x)*y*(1-y)*(1+sin(9*x*y))"), 3,
                          1e-3);
  }

  /// The values at every unknown.
  [[nodiscard]] Functionals everywhere() const {
    const OwnedMat identity = make_identity(world(), heat.system.rest.size());
    return {local_rows(identity).transpose(), Vector::Zero(basis.unknowns())};
  }
};

TEST(FieldPosterior, GaussianNoiseMatchesDenseBayes) {
  Plate plate({.diffusivity = 0.05, .source = 1.0, .decay = 0.3, .dirichlet = 2.0});
  const FieldModel model(plate.heat, {1, FieldNoise::gaussian, 0.01, 1.5, 10, 2.5});
  const Vector data = plate.data(model);
  const Vector prior_mean = plate.field("3+x");
  const FieldPosterior posterior(model, plate.basis, data, prior_mean, 1e-6);
  EXPECT_LT(std::ssize(posterior.modes()), plate.basis.unknowns() / 3);

  const Matrix m = to_dense(plate.heat.diffusion.mass);
  const Matrix root = solve(cholesky(m), Matrix::Identity(m.rows(), m.rows()));
  const auto [alpha, rotation] =
      symmetric_eigen(product_nt(product(root, to_dense(plate.heat.diffusion.stiffness)), root));
  const auto function = [modes = product_tn(root, rotation)](const Vector& values) {
    return product_nt(modes * values.asDiagonal(), modes);
  };
  const Matrix forward = product(function((-0.05 * alpha.array() - 0.3).exp()), m);
  const Matrix prior = function(100 * alpha.array().pow(-2.5));
  const Matrix cross = product(forward, prior);
  const Matrix gain =
      solve(product_nt(cross, forward) + function(1e-4 * alpha.array().pow(-1.5)), cross)
          .transpose();
  const Vector rest = whole(plate.heat.system.rest);
  const Vector mean =
      whole(prior_mean) + gain * (whole(data) - rest - forward * (whole(prior_mean) - rest));
  const Vector std = (prior - product(gain, cross)).diagonal().cwiseSqrt();

  EXPECT_LT((whole(posterior.mean()) - mean)
                .cwiseQuotient(std)
                .cwiseAbs()
                .maxCoeff<Eigen::PropagateNaN>(),
            1e-6);
  EXPECT_LT(relative_error(whole(posterior.spread(0.95, 1e-3).std), std), 1e-3);
  const FieldSpread exact = posterior.spread_at(plate.everywhere(), 0.95);
  EXPECT_LT(relative_error(exact.std, std), 1e-5);
  EXPECT_LT(relative_error(exact.upper - mean, 1.959963985 * std), 1e-5);
}

TEST(FieldPosterior, TheModesLeftOutChangeLessThanTheBound) {
  Plate plate;
  const FieldModel model(plate.heat, {1, FieldNoise::laplace, 1e-3, 1.5, 10, 2});
  const Vector data = plate.data(model);
  const Vector zero = plate.heat.system.rest;
  const FieldPosterior cut(model, plate.basis, data, zero, 1e-3);
  const FieldPosterior full(model, plate.basis, data, zero, 1e-3, plate.basis.unknowns());
  EXPECT_LT(cut.modes().size(), full.modes().size() / 3);
  EXPECT_LE(cut.neglected(), 1e-3);
  EXPECT_EQ(full.neglected(), 0);
  const Vector std = full.spread(0.95, 1e-3).std;
  EXPECT_TRUE(((cut.mean() - full.mean()).array().abs() <= cut.neglected() * std.array()).all());
  EXPECT_TRUE(((cut.map() - full.map()).array().abs() <= cut.neglected() * std.array()).all());
  EXPECT_LT(relative_error(whole(cut.spread(0.95, 1e-3).std), whole(std)), 1e-3);
}

TEST(FieldPosterior, SamplesHaveTheMomentsAndFillTheIntervals) {
  Plate plate;
  // The second prior is so smooth, and the noise so large, that one skewed mode dominates.
  for (const FieldParameters& parameters :
       {FieldParameters{1, FieldNoise::laplace, 1e-2, 1.5, 10, 2},
        {1, FieldNoise::laplace, 0.7, 1.5, 200, 4}}) {
    const FieldModel model(plate.heat, parameters);
    const FieldPosterior posterior(model, plate.basis, plate.data(model), plate.heat.system.rest,
                                   1e-3);
    const FieldSpread exact = posterior.spread_at(plate.everywhere(), 0.9);
    const FieldSpread nodal = posterior.spread(0.9, 1e-3);
    EXPECT_LT(relative_error(whole(nodal.std), exact.std), 1e-3);
    EXPECT_TRUE(
        ((whole(nodal.lower) - exact.lower).array().abs() < 0.05 * exact.std.array()).all());
    EXPECT_TRUE(
        ((whole(nodal.upper) - exact.upper).array().abs() < 0.05 * exact.std.array()).all());

    constexpr Index draws = 8000;
    const Matrix samples = gather(world(), posterior.draw({5, Purpose::sample}, {0, draws}));
    const Eigen::ArrayXXd standard =
        exact.std.cwiseInverse().asDiagonal() * (samples.colwise() - whole(posterior.mean()));
    const double error = 4.5 / std::sqrt(draws);  // of a mean of unit variance, at the worst node
    EXPECT_TRUE((standard.rowwise().mean().abs() < error).all());
    EXPECT_TRUE(((standard.square().rowwise().mean() - 1).abs() < 2 * error).all());
    for (const auto& [end, below] : {std::pair(exact.lower, 0.05), {exact.upper, 0.95}}) {
      const Eigen::ArrayXd share =
          ((samples.colwise() - end).array() < 0).cast<double>().rowwise().mean();
      EXPECT_TRUE(((share - below).abs() < std::sqrt(0.05 * 0.95) * error).all());
    }
  }
}

TEST(FieldPosterior, SamplesTheRemainderWithoutAFactor) {
  Plate plate;
  const FieldModel model(plate.heat, {1, FieldNoise::laplace, 1e-2, 1.5, 10, 2});
  const Vector data = plate.data(model);
  const Vector exact =
      FieldPosterior(model, plate.basis, data, 0 * data, 1e-3).spread(0.9, 1e-3).std;
  const ScopedOption memory("-memory", "1e-6");
  const FieldSpread sampled =
      FieldPosterior(model, plate.basis, data, 0 * data, 1e-3).spread(0.9, 1e-3);
  ASSERT_TRUE(sampled.std_error);
  EXPECT_TRUE(((sampled.std - exact).array().abs() < 5 * sampled.std_error->array()).all());
}

// Where the data decide a mode, the MAP's error is its noise over its gain.
TEST(Consistency, ASingleDecidedModeHasTheErrorOfItsNoise) {
  const HeatModel heat = make_heat_model(box_mesh(world(), {{2}}), {}, {});  // alpha = 12
  Eigenbasis basis(heat.diffusion.stiffness, heat.diffusion.mass, heat.space->coordinates());
  const Consistency study = study_consistency(heat, basis,
                                              {.time = 0.1,
                                               .noise_exponent = 1,
                                               .prior_exponent = 2,
                                               .noise_scales = {1e-5, 1e-7},
                                               .constant = 5,
                                               .draws = 20000,
                                               .tolerance = 1e-3});
  const double expected = 1e-10 / 12 * std::exp(2.4);
  EXPECT_NEAR(study.map.values[0], expected, 4 * study.map.standard_errors[0]);
  EXPECT_NEAR(study.map.standard_errors[0] / expected, std::sqrt(5.0 / 20000), 0.002);
  EXPECT_NEAR(study.mean.rate, 2, 0.02);
  EXPECT_NEAR(study.bound[0], 2 * 5 * 1e-5 / 144, 1e-18);
}

}  // namespace
}  // namespace backcast::test
