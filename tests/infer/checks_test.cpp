#include "backcast/infer/checks.hpp"

#include "backcast/infer/evidence.hpp"
#include "backcast/infer/simulate.hpp"
#include "chain_case.hpp"

namespace backcast::test {
namespace {

using testing::Contains;
using testing::HasSubstr;

const std::vector<std::string> names{"left", "middle", "right"};

Checks checked(const Problem& problem) {
  return check_gaussian(analyse(problem, {}).solution, timeline_of(problem));
}

Noise correlated(Noise noise) {
  noise.correlation = 0.6 * Matrix::Ones(3, 3) + 0.4 * Matrix::Identity(3, 3);
  return noise;
}

// The log density of N(0, noise^2 S + prior^2 F F^T), with S the noise's covariance.
double dense_evidence(const Problem& problem, const Matrix& factor, Scales scales) {
  const Observations& observations = problem.observations;
  const Index count = observations.readings().count();
  const Matrix root = cholesky([&] {
    const Matrix both = observations.colour(
        beside(scales.noise * Matrix::Identity(count, count),
               scales.prior * product(Oracle(problem, factor).forward, factor)));
    return product_nt(both, both);
  }());
  return -solve(root, observations.values()).squaredNorm() / 2 -
         root.diagonal().array().log().sum() -
         static_cast<double>(count) * std::log(2 * std::numbers::pi) / 2;
}

}  // namespace

TEST(Checks, MatchDenseAlgebra) {
  const ChainCase chain(20, 3);
  for (const Noise& noise : {chain.noise(0.01), correlated(chain.noise(0.01))}) {
    const Observations observations =
        observe(chain.system, chain.factor, chain.plan(90, true), noise);
    const Problem problem{chain.system, chain.prior, observations};
    const Checks checks = checked(problem);
    const Oracle oracle(problem, chain.factor);
    EXPECT_NEAR(*checks.log_evidence, dense_evidence(problem, chain.factor, {}), 1e-6);
    const Matrix after = solve(chain.factor, solve(chain.factor, oracle.covariance).transpose());
    EXPECT_NEAR(checks.signal_freedom, 20 - after.trace(), 1e-6);
    EXPECT_NEAR(checks.information_gain, -cholesky(after).diagonal().array().log().sum(), 1e-6);

    const Matrix forward = observations.colour(oracle.forward);
    const Vector predicted =
        product(forward, oracle.covariance).cwiseProduct(forward).rowwise().sum();
    Vector freedom = Vector::Zero(3);
    for (Index i = 0; i < predicted.size(); ++i) {
      const Index sensor = observations.readings().sensor[i];
      freedom[sensor] += 1 - predicted[i] / std::pow(noise.std[sensor], 2);
    }
    for (Index sensor = 0; sensor < 3; ++sensor)
      EXPECT_NEAR(checks.sensors[sensor].freedom, freedom[sensor], 2e-4);
  }
}

// The fit takes over half of these readings' degrees of freedom.
TEST(Checks, RarelyFlagACorrectModel) {
  const ChainCase chain(20, 3);
  const Noise noise = chain.noise(1e-3);
  int flagged = 0;
  double gaussian_squares = 0;
  double laplacian_squares = 0;
  for (std::uint64_t seed = 1; seed <= 200; ++seed) {
    const Observations observations =
        observe(chain.system, chain.factor, chain.plan(8), noise, seed);
    const Checks checks = checked({chain.system, chain.prior, observations});
    flagged += checks.passed() ? 0 : 1;
    gaussian_squares += std::pow(checks.overall.ratio, 2) / 200;
    if (seed > 40) continue;
    const Observations laplacian =
        disturbed(observe(chain.system, chain.factor, chain.plan(8), chain.noise(1e-12), seed),
                  draw_laplace_noise(observations, {seed, Purpose::noise}), noise);
    const RobustRun run({chain.system, chain.prior, laplacian}, {}, {.effective_samples = 100});
    const Checks robust = check_robust(run.posterior, laplacian);
    flagged += robust.passed() ? 0 : 1;
    laplacian_squares += std::pow(robust.overall.ratio, 2) / 40;
  }
  EXPECT_LE(flagged, 6);
  EXPECT_NEAR(gaussian_squares, 1, 0.1);
  EXPECT_NEAR(laplacian_squares, 1, 0.3);
}

TEST(Checks, NameWhatIsWrong) {
  const ChainCase chain(20, 3);
  const Noise noise = chain.noise(0.01);
  const auto findings = [&](const Noise& actual, const Matrix& factor, double spike = 0) {
    const Observations observations =
        disturbed(observe(chain.system, factor, chain.plan(100), actual),
                  spike * Vector::Unit(300, 149), noise);
    std::vector<std::string> texts;
    for (const Finding& finding :
         checked({chain.system, chain.prior, observations}).findings(names))
      texts.push_back(finding.text);
    return texts;
  };
  EXPECT_THAT(findings(noise, chain.factor),
              testing::ElementsAre(HasSubstr("fit the stated noise")));
  EXPECT_THAT(findings(chain.noise(0.02), chain.factor), Contains(HasSubstr("understated")));
  EXPECT_THAT(findings(chain.noise(0.005), chain.factor), Contains(HasSubstr("overstated")));
  EXPECT_THAT(findings({noise.std + 0.015 * Vector::Unit(3, 1)}, chain.factor),
              Contains(HasSubstr("1 of 3 sensors: middle")));
  EXPECT_THAT(findings(noise, 5 * chain.factor), Contains(HasSubstr("prior is too narrow")));
  EXPECT_THAT(findings(noise, chain.factor, 0.2),
              Contains(HasSubstr("1 reading is suspect; the worst is right at time 1,")));
}

TEST(Evidence, ItsBestScalesMaximiseTheDenseDensity) {
  const ChainCase chain(20, 3);
  const Observations observations =
      disturbed(observe(chain.system, 3 * chain.factor, chain.plan(40), chain.noise(0.02)), {},
                chain.noise(0.01));
  const Problem problem{chain.system, chain.prior, observations};
  const auto [best, evidence] = fit_scales(problem, {}, analyse(problem, {}).solution);
  EXPECT_NEAR(evidence, dense_evidence(problem, chain.factor, best), 1e-6);
  for (const double step : {0.99, 1.01}) {
    EXPECT_LT(dense_evidence(problem, chain.factor, {step * best.noise, best.prior}), evidence);
    EXPECT_LT(dense_evidence(problem, chain.factor, {best.noise, step * best.prior}), evidence);
  }
}

// The projection that serves the stated noise misses signal that is far above the true noise.
TEST(Evidence, AMuchSmallerNoiseGetsAFinerProjection) {
  const ChainCase chain(60, 3);
  const Observations observations = disturbed(
      observe(chain.system, chain.factor, chain.plan(300), chain.noise(1e-6)), {}, chain.noise(1));
  const Problem problem{chain.system, chain.prior, observations};
  const Settings settings{.propagator = Route::ts};
  const Solution coarse = analyse(problem, settings).solution;
  EXPECT_THAT([&] { fit_scales(Evidence(coarse, observations), settings.tolerance); },
              fails_with<InputError>("smaller -noise_std"));
  const Scales exact =
      Evidence(analyse(problem, {.propagator = Route::dense}).solution, observations).best();
  const Scales scales = fit_scales(problem, settings, coarse).scales;
  EXPECT_NEAR(exact.noise, 1e-6, 0.06e-6);
  EXPECT_NEAR(scales.noise / exact.noise, 1, 1e-3);
  EXPECT_NEAR(scales.prior / exact.prior, 1, 1e-2);
}

TEST(Evidence, ALogThatCanBeMatchedExactlyHasNoNoiseLevel) {
  const ChainCase chain(20, 3);
  const Observations observations =
      observe(chain.system, chain.factor, chain.plan(1), chain.noise(1e-3));
  const Problem problem{chain.system, chain.prior, observations};
  Solution solution = analyse(problem, {}).solution;
  solution.information.data = product(solution.signal.left, solution.signal.values);
  EXPECT_THAT([&] { fit_scales(problem, {}, solution); }, fails_with<InputError>("more readings"));
}

}  // namespace backcast::test
