#include "backcast/infer/compare.hpp"
#include "backcast/model/factor_prior.hpp"
#include "backcast/model/matrix_system.hpp"
#include "backcast/model/power_prior.hpp"
#include "backcast/propagate/spinup.hpp"
#include "backcast/reduce/balanced_model.hpp"
#include "expect_posterior.hpp"
#include "support/systems.hpp"

namespace backcast::test {
namespace {

Observations regular_plan(const System& system, double step, int count, double noise) {
  std::vector<double> times;
  for (int i = 1; i <= count; ++i) times.push_back(i * step);
  return {Readings::plan(times, system.sensors.count()),
          {Vector::Constant(system.sensors.count(), noise)}};
}

// A stable chain with a drift, two inputs and two outputs.
System chain(Index n) {
  Matrix a = -20 * Matrix::Identity(n, n);
  a.diagonal(1).setConstant(7);
  a.diagonal(-1).setConstant(12);
  System system = make_system(a, random_matrix(2, n, 1));
  system.b = to_sparse(random_matrix(n, 2, 2));
  return system;
}

Vector hankel_values(const Analysis& analysis) {
  return analysis.reduction.balancing.hankel.values.head(analysis.reduction.rank);
}

void expect_same_values(const Vector& actual, const Vector& expected, double tolerance) {
  ASSERT_EQ(actual.size(), expected.size());
  EXPECT_LT(relative_error(actual.cwiseQuotient(expected), Vector::Ones(expected.size())),
            tolerance);
}

void expect_routes_agree(const System& system, const Observations& plan, Index rank) {
  const auto dense = spinup_prior(system, true);
  const auto sparse = spinup_prior(system, false);
  for (const Method method : {Method::btq, Method::bth}) {
    SCOPED_TRACE(name_of(method));
    expect_same_values(
        hankel_values(analyse({system, *sparse, plan}, {method, rank, 1e-3, Route::krylov})),
        hankel_values(analyse({system, *dense, plan}, {method, rank, 1e-3, Route::dense})), 1e-6);
  }
}

class Btq : public testing::TestWithParam<Route> {
 protected:
  System system = chain(40);
  std::unique_ptr<Prior> prior = spinup_prior(system, GetParam() == Route::dense);
  Observations plan = regular_plan(system, 0.1, 10, 0.5);
  Analysis analysis =
      analyse({system, *prior, plan}, {.method = Method::btq, .rank = 6, .propagator = GetParam()});
  BalancedModel model = balanced_model(system, analysis.solution.projection, Method::btq,
                                       analysis.reduction.balancing, 6);
};

INSTANTIATE_TEST_SUITE_P(Routes, Btq, testing::Values(Route::dense, Route::krylov));

}  // namespace

TEST_P(Btq, IsStableAndBalanced) {
  const auto& [a, c] = model.dynamics;
  const Matrix hankel = hankel_values(analysis).asDiagonal();
  EXPECT_LT(eigenvalues(a).real().maxCoeff(), 0);
  EXPECT_LT(relative_error(lyapunov(a, product_nt(model.b, model.b)), hankel), 1e-5);
  EXPECT_LT(relative_error(lyapunov(a.transpose(), product_tn(c, c) / 0.25), hankel), 1e-5);
  EXPECT_LT(relative_error(inner(world(), model.test, model.trial), Matrix::Identity(6, 6)), 1e-9);
  EXPECT_LT(relative_error(inner(world(), model.test, multiply(system.a, model.trial)), a), 1e-5);
}

TEST_P(Btq, OutputErrorStaysUnderTheTailSum) {
  // Both models side by side, driven by an input that is constant over each step.
  const double step = 0.01;
  Matrix joint = Matrix::Zero(48, 48);
  joint.topLeftCorner(40, 40) = generator(system);
  joint.block(40, 40, 6, 6) = model.dynamics.a;
  joint.topRightCorner(46, 2) = stack(to_dense(system.b), model.b);
  const Matrix flow = exponential(step * joint);
  const Matrix difference = beside(outputs(system.sensors), -model.dynamics.c) / 0.5;
  const Vector& values = analysis.reduction.balancing.hankel.values;
  const double bound = 2 * values.tail(values.size() - 6).sum();
  for (const double frequency : {0.0, 1.0, 7.0, 40.0}) {
    Vector state = Vector::Zero(48);
    double input = 0;
    double error = 0;
    for (int i = 0; i < 2000; ++i) {
      state[46] = std::cos(frequency * i * step);
      state[47] = std::sin(frequency * i * step + 1);
      input += state.tail(2).squaredNorm();
      state = product(flow, state);
      error += product(difference, state.head(46)).squaredNorm();
    }
    EXPECT_LT(std::sqrt(error / input), bound) << frequency;
    EXPECT_GT(std::sqrt(error / input), 0.01 * bound) << frequency;
  }
}

TEST(Balancing, BtqApproachesOlruInProportionToTheStep) {
  const System system = chain(30);
  const auto prior = spinup_prior(system, true);
  const auto distance = [&](double step) {
    const Observations plan = regular_plan(system, step, static_cast<int>(20 / step), 0.5);
    const Problem problem{system, *prior, plan};
    const Vector ratios = spread_ratios(analyse(problem, {Method::olru, 4}).reduction.posterior,
                                        analyse(problem, {Method::btq, 4}).reduction.posterior);
    return (2 * ratios.array().log()).square().sum();
  };
  EXPECT_NEAR(std::log2(distance(4e-4) / distance(2e-4)), 1, 0.1);
}

TEST(Balancing, ShellPencilMatchesTheFactoredOne) {
  const HeatModel model = small_plate(16);
  const PowerPrior prior(model.diffusion, 10, 2);
  const Observations plan =
      observe(model.system, power_factor(model.diffusion, 10, 2),
              Readings::plan(uneven_times(80, 0.01, 2), 3), {Vector::Constant(3, 0.01)});
  const Problem problem{model.system, prior, plan};
  const auto expect_same = [&](const Settings& shell, double tolerance) {
    const Analysis one = analyse(problem, shell);
    const Analysis other = analyse(problem, {shell.method, shell.rank, 1e-3, Route::krylov});
    expect_same_values(hankel_values(one), hankel_values(other), tolerance);
    EXPECT_LT(
        relative_error(
            whole(state_mean(problem, one.solution.projection, one.reduction.posterior.mean)),
            whole(state_mean(problem, other.solution.projection, other.reduction.posterior.mean))),
        1e-3);
  };
  expect_same({Method::btq, 10, 1e-3, Route::krylov, true}, 1e-6);
  expect_same({Method::bth, 10, 1e-3, Route::krylov, true}, 1e-6);
  expect_same({Method::bth, 10, 1e-3, Route::ts}, 1e-3);
}

TEST(Balancing, AnUnstableSystemGoesToTlbtAndBth) {
  Matrix a = generator(chain(30));
  a.diagonal().array() += 2.5;
  const System system = make_system(a, random_matrix(2, 30, 1));
  const Matrix factor = random_matrix(30, 30, 3);
  const FactorPrior prior(world(), my_rows(factor));
  const Observations log =
      observe(system, factor, Readings::plan(uneven_times(120, 0, 2), 2), {Vector::Ones(2)});
  const Problem problem{system, prior, log};
  for (const Route route : {Route::dense, Route::krylov}) {
    for (const Method method : {Method::btq, Method::pdbt}) {
      EXPECT_THAT([&] { analyse(problem, {.method = method, .propagator = route}); },
                  fails_with<InputError>("tlbt and bth"));
    }
    for (const Method method : {Method::tlbt, Method::bth}) {
      expect_posterior(problem, {.method = method, .propagator = route}, Oracle(problem, factor));
    }
  }
  const Comparison comparison = compare(problem, {.rank = 3});
  EXPECT_THAT(comparison.scores.at(Method::btq).obstacle, testing::HasSubstr("not stable"));
  EXPECT_TRUE(comparison.scores.at(Method::tlbt).risk.allFinite());
}

TEST(Balancing, ComparisonMatchesItsDefinition) {
  const System system = chain(12);
  const Matrix factor = random_matrix(12, 12, 3);
  const FactorPrior prior(world(), my_rows(factor));
  const Observations plan = regular_plan(system, 0.05, 9, 0.1);
  const Problem problem{system, prior, plan};
  const Oracle exact(problem, factor);
  const Comparison comparison = compare(problem, {.rank = 4});
  const Matrix noise_root =
      cholesky(Matrix::Identity(18, 18) +
               product_nt(product(exact.forward, factor), product(exact.forward, factor)));
  const Matrix root = cholesky(exact.covariance);
  for (const Method method : {Method::btq, Method::bth, Method::tlbt, Method::pdbt}) {
    const Analysis analysis = analyse(problem, {method, 4});
    const BalancedModel model = balanced_model(system, analysis.solution.projection, method,
                                               analysis.reduction.balancing, 4);
    Matrix forward(0, 12);
    for (const double t : plan.readings().times) {
      forward =
          stack(forward, product_nt(product(model.dynamics.c, exponential(t * model.dynamics.a)),
                                    gather(world(), model.test)) /
                             0.1);
    }
    const Matrix signal = product(forward, factor);
    const Matrix covariance = product(
        factor, solve(Matrix::Identity(12, 12) + product_tn(signal, signal), factor.transpose()));
    const double forstner = symmetric_eigen(solve(root, solve(root, covariance).transpose()))
                                .values.array()
                                .log()
                                .square()
                                .sum();
    const double risk = product(solve(root, product_nt(covariance, forward) -
                                                product_nt(exact.covariance, exact.forward)),
                                noise_root)
                            .squaredNorm();
    EXPECT_NEAR(comparison.scores.at(method).forstner[3], forstner, 1e-7 * forstner)
        << name_of(method);
    EXPECT_NEAR(comparison.scores.at(method).risk[3], risk, 1e-7 * risk) << name_of(method);
  }
}

TEST(Balancing, OscillatorsAgreeBetweenTheDenseAndTheLargeScaleRoute) {
  const System system = oscillators(200);
  expect_routes_agree(system, regular_plan(system, 0.01, 200, 1), 14);
}

TEST(Balancing, BenchmarkSystemsAgreeBetweenTheDenseAndTheLargeScaleRoute) {
  const auto folder = reference_file("data");
  if (!folder) GTEST_SKIP() << "needs the benchmark systems in BACKCAST_REFERENCE_DIR";
  const System player = read_system(world(), {*folder / "CDplayer.mat"});
  expect_routes_agree(player, regular_plan(player, 0.01, 100, 100), 20);
}

}  // namespace backcast::test
