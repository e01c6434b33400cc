#include "backcast/model/factor_prior.hpp"
#include "backcast/propagate/spinup.hpp"
#include "expect_posterior.hpp"

namespace backcast::test {
namespace {

// Seeded choices that are the same on every rank.
class Dice {
 public:
  explicit Dice(std::uint64_t seed) : random_{seed, Purpose::truth} {}
  double uniform() { return random_.uniforms(draws_++, 0)[0]; }
  bool chance(double probability) { return uniform() < probability; }
  Index between(Index least, Index most) {
    return least + static_cast<Index>(uniform() * static_cast<double>(most - least + 1));
  }
  double decades(double from, double to) { return std::pow(10, std::lerp(from, to, uniform())); }
  Matrix matrix(Index rows, Index columns) {
    return random_matrix(rows, columns, between(0, 1 << 30));
  }

 private:
  Random random_;
  std::int64_t draws_ = 0;
};

// A stiff chain, with or without a skew part and a mass matrix, in any unit of time.
System random_system(Dice& dice, double rate) {
  const Index n = dice.chance(0.1) ? dice.between(1, 3) : dice.between(20, 70);
  const double skew = dice.chance(0.5) ? 0 : dice.decades(-1, 1);
  const double stiffness = dice.decades(0, 3);
  Matrix a = -0.2 * Matrix::Identity(n, n);
  Matrix e = Matrix::Identity(n, n);
  const Index mass_kind = dice.between(0, 2);
  for (Index i = 0; i + 1 < n; ++i) {
    const double link = stiffness * (0.2 + dice.uniform());
    a.block(i, i, 2, 2) += Eigen::Matrix2d{{-link, link + skew}, {link - skew, -link}};
    if (mass_kind > 0) e(i, i + 1) = e(i + 1, i) = 0.3 * dice.uniform();
  }
  if (mass_kind == 2) {  // the same dynamics, with the equations mixed
    const Matrix mixing = Matrix::Identity(n, n) + 0.3 / std::sqrt(n) * dice.matrix(n, n);
    a = product(mixing, a);
    e = product(mixing, e);
  }
  return make_system(rate * a, dice.matrix(dice.between(1, 3), n), e);
}

Readings random_plan(Dice& dice, Index sensors, double rate) {
  const Index count = dice.chance(0.2) ? dice.between(100, 200) : dice.between(1, 20);
  const bool even = dice.chance(0.4);
  const double gaps = dice.chance(0.5) ? 0.3 : 0;
  const double step = dice.decades(-1.5, 0.5) / rate / static_cast<double>(count);
  Readings plan{.starts = {0}};
  for (double t = dice.chance(0.15) ? 0 : step; std::ssize(plan.times) < count;
       t += even ? step : step * (0.1 + 2 * dice.uniform())) {
    plan.times.push_back(t);
    for (int sensor = 0; sensor < sensors; ++sensor) {
      if (sensor == 0 || !dice.chance(gaps)) plan.sensor.push_back(sensor);
    }
    plan.starts.push_back(plan.count());
  }
  return plan;
}

void check_random_problem(std::uint64_t seed) {
  SCOPED_TRACE(fmt::format("seed {}", seed));
  Dice dice(seed);
  const double rate = dice.decades(-6, 6);
  const System system = random_system(dice, rate);
  const Index n = global_rows(system.a);
  const Index q = system.sensors.count();

  std::unique_ptr<Prior> prior;
  Matrix factor = dice.matrix(n, dice.between(1, n + 3));
  if (dice.chance(0.3)) {
    const Matrix inverse = solve(to_dense(system.e), Matrix::Identity(n, n));
    factor = cholesky(lyapunov(generator(system), product_nt(inverse, inverse)));
    prior = white_spinup_prior(system, nullptr, dice.chance(0.5));
  } else {
    prior = std::make_unique<FactorPrior>(world(), my_rows(factor));
  }
  const double size = factor.norm();
  Noise noise{size * dice.decades(-4, 0) * (1 + dice.matrix(q, 1).array().abs())};
  if (dice.chance(0.3)) noise.correlation = 0.6 * Matrix::Ones(q, q) + 0.4 * Matrix::Identity(q, q);
  const Observations observations =
      observe(system, factor, random_plan(dice, q, rate), noise, seed);
  Problem problem{system, *prior, observations};
  if (dice.chance(0.3))
    problem.prior_mean = my_rows(product(factor, dice.matrix(factor.cols(), 1)));

  const Oracle oracle(problem, factor);
  for (const Route route : {Route::dense, Route::krylov, Route::ts}) {
    if (route == Route::ts && seed % 4 != 0) continue;
    SCOPED_TRACE(name_of(route));
    EXPECT_NO_THROW(expect_posterior(problem, {.propagator = route}, oracle));
  }
}

}  // namespace

// -random_first and -random_count choose other problems.
TEST(RandomProblems, EveryPropagatorGivesTheDensePosterior) {
  PetscInt first = 1;
  PetscInt count = 24;
  check(PetscOptionsGetInt(nullptr, nullptr, "-random_first", &first, nullptr));
  check(PetscOptionsGetInt(nullptr, nullptr, "-random_count", &count, nullptr));
  for (PetscInt seed = first; seed < first + count; ++seed) check_random_problem(seed);
}

}  // namespace backcast::test
