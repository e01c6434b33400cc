#include "backcast/infer/simulate.hpp"
#include "backcast/model/factor_prior.hpp"
#include "backcast/model/power_prior.hpp"
#include "expect_posterior.hpp"
#include "support/systems.hpp"

namespace backcast::test {
namespace {

// A mesh model with a power prior, and readings of a draw from it.
struct MeshCase {
  MeshCase(HeatModel heat, std::vector<double> times, double noise, double exponent = 2)
      : model(std::move(heat)),
        prior(model.diffusion, 10 * std::pow(20, exponent / 2 - 1), exponent),
        factor(power_factor(model.diffusion, 10 * std::pow(20, exponent / 2 - 1), exponent)),
        observations(observe(model.system, factor,
                             Readings::plan(std::move(times), model.system.sensors.count()),
                             {Vector::Constant(model.system.sensors.count(), noise)})),
        problem{model.system,
                prior,
                observations,
                model.system.rest,
                &model.diffusion,
                std::make_shared<Eigenbasis>(model.diffusion.stiffness, model.diffusion.mass,
                                             model.space->coordinates())},
        oracle(problem, factor) {}

  Analysis expect(const Settings& settings) const {
    SCOPED_TRACE(fmt::format("{} by {}", name_of(settings.method), name_of(settings.propagator)));
    return expect_posterior(problem, settings, oracle);
  }

  HeatModel model;
  PowerPrior prior;
  Matrix factor;
  Observations observations;
  Problem problem;
  Oracle oracle;
};

HeatModel from_file(const std::string& name, int refinements,
                    const std::vector<std::vector<double>>& sensors) {
  return make_heat_model(
      refine(read_gmsh(world(), BACKCAST_SOURCE_DIR "/tests/data/" + name), refinements),
      {.diffusivity = 0.05}, sites_at(sensors));
}

}  // namespace

TEST(MeshPosterior, OnAPlateWithAHoleMatchesTheDenseOne) {
  const MeshCase hole(
      from_file("hole.msh", 1, {{0.15, 0.2}, {0.8, 0.35}, {0.5, 0.85}, {0.25, 0.6}}),
      uneven_times(30, 0.02, 1.5), 0.01);
  EXPECT_EQ(hole.expect({}).propagator, Route::krylov);
  hole.expect({.propagator = Route::modal});
}

TEST(MeshPosterior, InThreeDimensionsMatchesTheDenseOne) {
  const MeshCase brick(
      from_file("brick.msh", 1, {{0.3, 0.4, 0.5}, {0.7, 0.2, 0.6}, {0.5, 0.8, 0.25}}),
      uneven_times(20, 0.02, 0.5), 0.01);
  EXPECT_EQ(brick.expect({}).propagator, Route::krylov);
}

TEST(MeshPosterior, IsTheSameByEveryPropagatorAndMethod) {
  // bth reaches the exact posterior only if the readings follow every mode that they see.
  const MeshCase plate(small_plate(14), uneven_times(80, 0.01, 2), 0.01);
  for (const Route route : {Route::dense, Route::krylov, Route::modal, Route::ts})
    plate.expect({.propagator = route});
  for (const Method method : {Method::olru, Method::btq, Method::bth, Method::tlbt, Method::pdbt}) {
    plate.expect({.method = method, .propagator = Route::krylov});
  }
  plate.expect({.method = Method::bth, .propagator = Route::ts});
}

TEST(MeshPosterior, TakesAnyExponent) {
  for (const double exponent : {1.2, 2.5, 3.0, 4.0}) {
    SCOPED_TRACE(exponent);
    MeshCase(small_plate(16), uneven_times(12, 0.05, 1), 0.01, exponent)
        .expect({.propagator = Route::krylov});
  }
}

TEST(MeshPosterior, WithAFlowAndWarmWallsMatchesTheDenseOne) {
  const HeatPhysics physics{.diffusivity = 0.02,
                            .velocity = {"1,0.3", "-velocity"},
                            .source = 2.0,
                            .decay = 0.3,
                            .dirichlet = 20.0};
  MeshCase river(small_plate(16, physics), uneven_times(15, 0.05, 0.8), 0.02);
  river.problem.prior_mean.array() += 0.5;
  river.oracle = Oracle(river.problem, river.factor);
  for (const Route route : {Route::dense, Route::krylov, Route::ts})
    river.expect({.propagator = route});
}

TEST(MeshPosterior, TakesAReadingAtTimeZero) {
  MeshCase(small_plate(24), uneven_times(12, 0, 1), 0.01).expect({});
}

TEST(MeshPosterior, KeepsItsAccuracyAtAnyNoiseOrSaysWhatCanBeHad) {
  for (const double noise : {1e12, 1e-6})
    MeshCase(small_plate(24), uneven_times(20, 0.02, 2), noise).expect({});
  const MeshCase silent(small_plate(24), uneven_times(20, 0.02, 2), 1e-14);
  EXPECT_THAT([&] { analyse(silent.problem, {}); },
              fails_with<ComputeError>("the best accuracy was"));
}

TEST(MeshPosterior, SamplesAndProbesFollowIt) {
  const MeshCase plate(small_plate(12), uneven_times(10, 0.05, 1), 0.01);
  const Analysis analysis = analyse(plate.problem, {.propagator = Route::krylov});
  const Update update = Update::of(analysis.reduction.posterior);
  const Functionals probes =
      functionals_at(*plate.model.space, sites_at({{0.5, 0.5}, {0.13, 0.77}}));
  const Marginals at = marginals_at(plate.problem, analysis.solution.projection, update, probes);
  const Matrix c = outputs(probes);
  EXPECT_LT(relative_error(at.mean, product(c, plate.oracle.mean)), 1e-4);
  EXPECT_LT(relative_error(
                at.std, product_nt(product(c, plate.oracle.covariance), c).diagonal().cwiseSqrt()),
            1e-3);

  // Whitened by the dense posterior, the draws are standard normal in every direction.
  const Index count = 4000;
  const Matrix draws = gather(world(), Sampler(plate.problem, analysis.solution.projection, update)
                                           .draw({1, Purpose::sample}, {0, count}));
  const Matrix white =
      solve(cholesky(plate.oracle.covariance), draws.colwise() - plate.oracle.mean) /
      std::sqrt(count);
  const Vector spreads = singular_values(white);
  const double edge = std::sqrt(121.0 / count);  // of the Marchenko-Pastur law
  EXPECT_LT(spreads.maxCoeff(), 1 + 1.15 * edge);
  EXPECT_GT(spreads.minCoeff(), 1 - 1.15 * edge);
}

TEST(MeshPosterior, IntervalsCoverNinetyFivePercentOfTruths) {
  const MeshCase plate(small_plate(12), uneven_times(10, 0.05, 1), 0.01);
  const System& system = plate.model.system;
  const FactorPrior certain(world(), Block::Zero(system.rest.size(), 1));
  const Settings settings{.propagator = Route::krylov};
  const Analysis analysis = analyse(plate.problem, settings);
  const Projection& projection = analysis.solution.projection;
  const Vector std = state_marginals(plate.problem, analysis.solution,
                                     Update::of(analysis.reduction.posterior), 1e-3)
                         .std;
  Vector covered(200);
  for (Index i = 0; i < covered.size(); ++i) {
    const auto seed = static_cast<std::uint64_t>(i);
    const Vector truth = plate.prior.draw({seed, Purpose::truth}, {0, 1});
    const Vector values =
        exact_readings({system, certain, plate.observations, truth}, Route::krylov, 1e-3).second +
        plate.observations.draw_noise({seed, Purpose::noise});
    const Vector z =
        solve_projected(world(), projection, Timeline(plate.observations, values)).posterior.mean;
    const Vector error = state_mean(plate.problem, projection, z) - truth;
    covered[i] =
        static_cast<double>(sum_over(world(), (error.array().abs() < 1.96 * std.array()).count())) /
        121;
  }
  const double standard_error = (covered.array() - covered.mean()).matrix().norm() / 200;
  EXPECT_LT(standard_error, 0.005);
  EXPECT_NEAR(covered.mean(), 0.95, 3 * standard_error);
  RecordProperty("coverage", fmt::format("{:.4f} +- {:.4f}", covered.mean(), standard_error));
}

}  // namespace backcast::test
