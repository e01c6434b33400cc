#include "chain_case.hpp"

namespace backcast::test {
namespace {

using Array = Eigen::ArrayXd;

// Coordinate ascent on the dual, a quadratic over a box.
Vector mode_by_ascent(const Regression& regression) {
  const auto& [forward, data] = regression;
  Vector pulls = Vector::Zero(data.size());
  Vector state = Vector::Zero(forward.cols());
  for (double largest = 1; largest > 1e-12;) {
    largest = 0;
    for (Index i = 0; i < data.size(); ++i) {
      const double free =
          pulls[i] + (data[i] - forward.row(i).dot(state)) / forward.row(i).squaredNorm();
      const double change = std::clamp(free, -std::sqrt(2), std::sqrt(2)) - pulls[i];
      pulls[i] += change;
      state += change * forward.row(i).transpose();
      largest = std::max(largest, std::abs(change));
    }
  }
  return state;
}

// The columns' lengths fall geometrically, and every tenth reading is a spike.
Regression graded(Index readings, Index size, double largest, double spike, std::uint64_t seed) {
  const Vector lengths = Array::LinSpaced(size, std::log(largest), std::log(0.01)).exp();
  Regression result{random_matrix(readings, size, seed) * lengths.asDiagonal() /
                    std::sqrt(readings)};
  result.data = product(result.forward, random_matrix(size, 1, seed + 100)) +
                random_matrix(readings, 1, seed + 200);
  for (Index i = 3; i < readings; i += 10) result.data[i] += spike;
  return result;
}

struct Moments {
  Vector mean;
  Matrix covariance;
};

// The trapezoidal rule on a square grid about a centre, with these axes.
Moments quadrature(const Regression& regression, const Vector& centre, const Matrix& axes) {
  const Index side = 301;
  Matrix points(2, side * side);
  const Vector ticks = Vector::LinSpaced(side, -10, 10);
  for (Index i = 0; i < points.cols(); ++i) points.col(i) << ticks[i / side], ticks[i % side];
  points = product(axes, points).colwise() + centre;
  Array logs(points.cols());
  for (Index i = 0; i < points.cols(); ++i) {
    logs[i] = -points.col(i).squaredNorm() / 2 -
              std::sqrt(2) *
                  (regression.data - regression.forward.lazyProduct(points.col(i))).lpNorm<1>();
  }
  Vector weights = (logs - logs.maxCoeff()).exp();
  weights /= weights.sum();
  const Vector mean = product(points, weights);
  points.colwise() -= mean;
  return {mean, product_nt(points * weights.asDiagonal(), points)};
}

// In the exact posterior's standard deviations, along the worst direction.
void expect_moments(const Vector& mean, const Matrix& spread, const Moments& exact, double bound) {
  const Matrix root = cholesky(exact.covariance);
  EXPECT_LE(solve(root, mean - exact.mean).norm(), bound);
  EXPECT_LE((singular_values(solve(root, spread)).array() - 1).matrix().norm(), bound);
}

// For the density exp(-x^2 / 2 - sqrt(2) |y - g x|): two truncated normal laws that meet at y / g.
std::pair<double, double> one_mode_moments(double g, double y) {
  const double kink = y / g;
  double mass = 0;
  double first = 0;
  double second = 0;
  for (const double side : {-1.0, 1.0}) {
    const double centre = -side * std::sqrt(2) * g;
    const double edge = side * (kink - centre);
    const double scale = std::exp(-centre * kink);
    const double tail = scale * std::erfc(edge / std::sqrt(2)) / 2;
    const double density =
        scale * side * std::exp(-edge * edge / 2) / std::sqrt(2 * std::numbers::pi);
    mass += tail;
    first += centre * tail + density;
    second += (centre * centre + 1) * tail + (centre + kink) * density;
  }
  return {first / mass, std::sqrt(second / mass - first * first / (mass * mass))};
}

// The problem as a regression on the coordinates of the prior's factor.
Regression dense_regression(const Problem& problem, const Matrix& factor) {
  const Matrix forward = Oracle(problem, factor).forward;
  return {product(forward, factor), problem.observations.whiten(problem.observations.values()) -
                                        product(forward, whole(problem.prior_mean))};
}

Observations with_spikes(const Observations& clean, double size) {
  Vector spikes = Vector::Zero(clean.readings().count());
  for (Index i = 5; i < spikes.size(); i += 11) spikes[i] = size;
  return disturbed(clean, clean.colour(spikes), clean.noise());
}

}  // namespace

TEST(RobustMode, MatchesCoordinateAscentWithinItsGap) {
  for (std::uint64_t seed = 1; seed <= 12; ++seed) {
    const Regression regression = graded(seed % 3 == 0 ? 5 : 60, 8, 10, 100, seed);
    const RobustMode mode = robust_mode(regression, 1e-4);
    EXPECT_LE(mode.gap, 0.5e-8);
    EXPECT_LE((mode.state - mode_by_ascent(regression)).norm(), std::sqrt(2 * mode.gap) + 1e-9);
  }
}

TEST(RobustMode, IsCertifiedAtAnyRatioOfSignalToNoise) {
  for (const double largest : {0.02, 1e3, 1e6, 1e9}) {
    for (const Index readings : {10, 30, 700}) {
      const RobustMode mode = robust_mode(graded(readings, 30, largest, 100, 1), 1e-3);
      EXPECT_LE(mode.iterations, 60) << largest << " " << readings;
      EXPECT_LE(mode.pulls.cwiseAbs().maxCoeff(), std::sqrt(2) + 1e-12);
    }
  }
}

TEST(RobustMode, DoesNotDependOnTheSizeOfASpike) {
  const Vector modest = robust_mode(graded(200, 10, 100, 1e3, 1), 1e-4).state;
  EXPECT_LE((robust_mode(graded(200, 10, 100, 9.9e37, 1), 1e-4).state - modest).norm(), 2e-4);
}

TEST(Mixing, KnowsAnAutoregressionAndChainsThatDisagree) {
  Matrix draws = random_matrix(1, 40'000, 1);
  for (Index i = 1; i < draws.cols(); ++i) draws(0, i) += 0.8 * draws(0, i - 1);
  const Mixing mixed = mixing_of(draws, 4);
  EXPECT_NEAR(mixed.effective_samples, 40'000 * 0.2 / 1.8, 450);
  EXPECT_LT(mixed.r_hat, 1.003);
  Matrix shifted = draws;
  shifted.leftCols(10'000).array() += 1;
  EXPECT_GT(mixing_of(shifted, 4).r_hat, 1.02);
  draws.leftCols(10'000) *= 2;
  EXPECT_GT(mixing_of(draws, 4).r_hat, 1.02);
}

TEST(Gibbs, MatchesTheClosedFormOfADiagonalProblem) {
  const Vector gains{{8, 4, 2, 1, 0.5, 0.25, 0.1, 0.01}};
  const Regression regression{gains.asDiagonal(), Vector{{-5, 0.1, 30, 1, -2, 0, 9, 0.3}}};
  const Vector mode = robust_mode(regression, 1e-5).state;
  const GibbsResult result = gibbs_sample(world(), regression, mode, {.effective_samples = 10'000});
  EXPECT_GE(result.mixing.effective_samples, 10'000);
  for (Index i = 0; i < gains.size(); ++i) {
    const double pull = std::sqrt(2) * gains[i];
    EXPECT_NEAR(mode[i], std::clamp(regression.data[i] / gains[i], -pull, pull), 1e-5);
    const auto [mean, std] = one_mode_moments(gains[i], regression.data[i]);
    EXPECT_NEAR(result.mean[i], mean, 0.02 * std) << i;
    EXPECT_NEAR(result.spread.row(i).norm(), std, 0.025 * std) << i;
    EXPECT_NEAR(result.draws.row(i).mean(), mean, 0.035 * std) << i;
  }
}

// Few readings give a lopsided law, and of many most keep their sign.
TEST(Gibbs, MatchesQuadratureOnTwoStates) {
  const ChainCase chain(2, 2);
  for (const auto& [times, std] : {std::pair{4, 0.01}, {4, 0.3}, {300, 0.01}}) {
    SCOPED_TRACE(fmt::format("{} times, noise {}", times, std));
    const Observations observations = with_spikes(
        observe(chain.system, chain.factor, chain.plan(times, true), chain.noise(std)), 50);
    const Problem problem{chain.system, chain.prior, observations, my_rows(Vector{{0.2, -0.1}})};
    const RobustRun run(problem, {}, {.effective_samples = 10'000});
    const Update& update = run.posterior.update;
    const Matrix lift =
        solve(chain.factor, gather(world(), run.analysis.solution.projection.lift.formed()));
    const Vector mean = product(lift, update.mean);
    const Matrix spread = product(lift, product(update.directions, update.spread));
    expect_moments(mean, spread, quadrature(dense_regression(problem, chain.factor), mean, spread),
                   0.03);
  }
}

// Two readings that disagree leave a plateau, far wider than the curvature at its mode suggests.
TEST(Gibbs, TakesBackAReadingThatDoesChangeSign) {
  const Regression regression{Matrix{{30, 0}, {30, 0}, {0, 3}}, Vector{{-0.5, 12, 1}}};
  const GibbsResult result = gibbs_sample(world(), regression, robust_mode(regression, 1e-3).state,
                                          {.effective_samples = 5000});
  expect_moments(result.mean, result.spread, quadrature(regression, result.mean, result.spread),
                 0.04);
}

TEST(Gibbs, IsTheSameOnAnyRanksAndFailsIfTheChainsHaveNotMixed) {
  const Regression regression = graded(100, 12, 30, 100, 1);
  const Vector mode = robust_mode(regression, 1e-3).state;
  const GibbsResult shared = gibbs_sample(world(), regression, mode, {.seed = 3});
  EXPECT_EQ(relative_error(shared.draws,
                           gibbs_sample(MPI_COMM_SELF, regression, mode, {.seed = 3}).draws),
            0);
  EXPECT_NE(shared.mean[0], gibbs_sample(world(), regression, mode, {.seed = 4}).mean[0]);
  EXPECT_THAT([&] { gibbs_sample(world(), regression, mode, {.most_sweeps = 50}); },
              fails_with<ComputeError>("had not mixed"));
}

TEST(RobustPosterior, EveryMethodAndPropagatorFindsTheDenseMode) {
  const ChainCase chain(24, 3);
  const Observations observations = with_spikes(
      observe(chain.system, chain.factor, chain.plan(20, true), chain.noise(0.05)), 100);
  const Problem problem{chain.system, chain.prior, observations,
                        my_rows(Vector::Constant(24, 0.3))};
  const Vector exact =
      whole(problem.prior_mean) +
      product(chain.factor, mode_by_ascent(dense_regression(problem, chain.factor)));
  const Vector std = Oracle(problem, chain.factor).std;
  std::vector<Settings> all{{.propagator = Route::krylov}, {.propagator = Route::ts}};
  for (const Method method :
       {Method::olr, Method::olru, Method::btq, Method::bth, Method::tlbt, Method::pdbt})
    all.push_back({.method = method});
  for (const Settings& settings : all) {
    const RobustRun run(problem, settings, {.effective_samples = 100});
    const Vector map =
        whole(state_mean(problem, run.analysis.solution.projection, run.posterior.map));
    EXPECT_LE((map - exact).cwiseQuotient(std).norm() / std::sqrt(24), settings.tolerance)
        << name_of(settings.method) << " " << name_of(settings.propagator);
  }
}

TEST(RobustPosterior, ItsSamplesHaveItsMarginals) {
  const ChainCase chain(24, 2);
  const Observations observations =
      with_spikes(observe(chain.system, chain.factor, chain.plan(15), chain.noise(0.02)), 100);
  const Problem problem{chain.system, chain.prior, observations};
  const RobustRun run(problem, {.propagator = Route::krylov}, {.effective_samples = 4000});
  const Solution& solution = run.analysis.solution;
  const Marginals state = state_marginals(problem, solution, run.posterior.update, 1e-3);
  const Block samples =
      Sampler(problem, solution.projection, run.posterior.update)
          .complete({1, Purpose::sample}, {0, 4000}, run.posterior.departures(4000));
  const Matrix scaled =
      gather(world(), state.std.cwiseInverse().asDiagonal() * (samples.colwise() - state.mean));
  EXPECT_LE(relative_error(scaled.rowwise().mean().array() + 1, Vector::Ones(24)), 0.06);
  EXPECT_LE(relative_error(scaled.rowwise().norm() / std::sqrt(4000), Vector::Ones(24)), 0.05);
}

TEST(RobustPosterior, RefusesCorrelatedNoise) {
  const Observations plan(Readings::plan({1}, 2), {Vector::Ones(2), Matrix{{1, 0.5}, {0.5, 1}}});
  EXPECT_THAT([&] { gaussian_stand_in(plan); }, fails_with<InputError>("independent noise"));
}

}  // namespace backcast::test
