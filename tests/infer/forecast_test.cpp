#include "backcast/infer/forecast.hpp"

#include "backcast/infer/analysis.hpp"
#include "backcast/model/factor_prior.hpp"
#include "backcast/model/heat_model.hpp"
#include "backcast/model/power_prior.hpp"
#include "support/oracle.hpp"

namespace backcast::test {
namespace {

constexpr double tolerance = 1e-3;

// The times are whole numbers of steps, so that one dense exponential gives the truth at all.
struct Times {
  double step;
  std::vector<int> counts;

  [[nodiscard]] std::vector<double> values() const {
    std::vector<double> result;
    for (const int count : counts) result.push_back(count * step);
    return result;
  }
};

// At all unknowns and then at the probes.
struct Truth {
  Matrix mean;
  Matrix std;
  Matrix scale;  // of errors: the standard deviation, unless that has all but vanished
};

Truth dense_forecast(const Problem& problem, const Vector& mean, const Matrix& covariance,
                     const Functionals& probes, const Times& times) {
  const Vector rest = whole(problem.system.rest);
  const SymmetricEigen modes = symmetric_eigen(covariance);
  Matrix states =
      beside(mean - rest, modes.vectors * modes.values.cwiseMax(0).cwiseSqrt().asDiagonal());
  const Matrix step = exponential(times.step * generator(problem.system));
  const Matrix c = outputs(probes);
  const Vector at_rest = stack(rest, probes.offset + product(c, rest));
  const auto std_now = [&]() -> Vector {
    return stack(states, product(c, states)).rightCols(rest.size()).rowwise().norm();
  };
  const auto level = [&](Vector std) {
    std.head(rest.size()).setConstant(std.head(rest.size()).norm() / std::sqrt(rest.size()));
    return std;
  };
  const Vector vanished = 1e-6 * level(std_now());
  Truth result{Matrix(at_rest.size(), 0), Matrix(at_rest.size(), 0), Matrix(at_rest.size(), 0)};
  for (int count = 1; count <= times.counts.back(); ++count) {
    states = product(step, states);
    if (std::ranges::count(times.counts, count) == 0) continue;
    const Vector std = std_now();
    result.mean = beside(result.mean, at_rest + stack(states.col(0), product(c, states.col(0))));
    result.std = beside(result.std, std);
    result.scale = beside(result.scale, std.cwiseMax(0.01 * level(std)).cwiseMax(vanished));
  }
  return result;
}

// Returns the forecast at the unknowns.
Forecast expect_forecast(const Forecaster& forecaster, const Truth& truth,
                         const Functionals& probes, const Times& times, Index directions = 384) {
  Forecast nodes = forecaster.everywhere(times.values(), directions);
  const Forecast sites = forecaster.at(probes, times.values());
  const Index unknowns = truth.std.rows() - probes.count();
  const Eigen::ArrayXXd scale = truth.scale;
  const Matrix mean_error =
      (stack(gather(world(), nodes.mean), sites.mean) - truth.mean).array().abs() / scale;
  Eigen::ArrayXXd std_error = (stack(gather(world(), nodes.std), sites.std) - truth.std).cwiseAbs();
  if (nodes.std_error) std_error.topRows(unknowns) -= 6 * gather(world(), *nodes.std_error).array();
  EXPECT_LE(mean_error.maxCoeff<Eigen::PropagateNaN>(), tolerance);
  EXPECT_LE((std_error / scale).maxCoeff<Eigen::PropagateNaN>(), tolerance);
  EXPECT_LE(relative_error(gather(world(), forecaster.mean_everywhere(times.values())),
                           gather(world(), nodes.mean)),
            tolerance * truth.std.maxCoeff() / truth.mean.cwiseAbs().maxCoeff());
  return nodes;
}

Readings even_plan(double step, int count, Index sensors) {
  std::vector<double> times;
  for (int i = 1; i <= count; ++i) times.push_back(i * step);
  return Readings::plan(times, sensors);
}

// A plate with warm walls and a prior mean of its own.
struct CoolingPlate {
  explicit CoolingPlate(const std::string& velocity, Index cells)
      : model(make_heat_model(
            box_mesh(world(), {{cells, cells}}),
            {.diffusivity = 0.05,
             .velocity = velocity.empty() ? Coefficient() : Coefficient(velocity, "-velocity"),
             .dirichlet = Coefficient("20+x", "-dirichlet")},
            std::vector<Site>{{"a", {0.3, 0.2}}, {"b", {0.7, 0.4}}, {"c", {0.45, 0.8}}})) {
    problem.prior_mean += prior.draw({5}, {0, 1});
  }

  HeatModel model;
  PowerPrior prior{model.diffusion, 10, 2};
  Matrix factor = power_factor(model.diffusion, 10, 2);
  Observations observations =
      observe(model.system, factor, even_plan(0.05, 20, 3), {Vector::Constant(3, 1e-3)});
  Problem problem{model.system, prior, observations};
  Functionals probes = functionals_at(
      *model.space,
      std::vector<Site>{{"sensor", {0.3, 0.2}}, {"near", {0.01, 0.5}}, {"wall", {1, 0.5}}});
};

void check_plate(const CoolingPlate& plate, std::initializer_list<Route> routes) {
  Functionals probes = plate.probes;
  probes = {probes.local.topRows(2), probes.offset.head(2)};
  const Times times{0.1, {1, 2, 3, 10, 20}};
  const Oracle oracle(plate.problem, plate.factor);
  const Truth truth = dense_forecast(plate.problem, oracle.mean, oracle.covariance, probes, times);
  for (const Route route : routes) {
    SCOPED_TRACE(name_of(route));
    const Analysis analysis = analyse(plate.problem, {.propagator = route});
    const Forecaster forecaster(plate.problem, analysis.solution.projection,
                                Update::of(analysis.reduction.posterior), tolerance);
    EXPECT_FALSE(expect_forecast(forecaster, truth, probes, times).std_error);
    if (route != Route::krylov) continue;
    EXPECT_TRUE(expect_forecast(forecaster, truth, probes, times, block_width).std_error);
    const Forecast wall = forecaster.at(plate.probes, times.values());
    EXPECT_NEAR(wall.mean(2, 0), 21, 1e-12);
    EXPECT_EQ(wall.std(2, 0), 0);
  }
}

// Lightly damped springs in a row, with the equations mixed so that E is not symmetric.
System springs(Index count) {
  Matrix a = -0.05 * Matrix::Identity(count, count);
  Matrix mixing = Matrix::Identity(count, count);
  for (Index i = 0; i + 1 < count; ++i) {
    a(i, i + 1) = 5;
    a(i + 1, i) = -5;
    mixing(i, i + 1) = 0.3;
  }
  return make_system(product(mixing, a), random_matrix(2, count, 1), mixing);
}

}  // namespace

TEST(Forecast, MatchesTheDenseOneOnAPlate) {
  check_plate(CoolingPlate("", 16), {Route::krylov, Route::dense});
}

TEST(Forecast, MatchesTheDenseOneInAFlow) { check_plate(CoolingPlate("2,x", 16), {Route::krylov}); }

TEST(Forecast, FollowsOscillationsFromAnyUpdate) {
  for (const auto& [count, route] : {std::pair<Index, Route>{2, Route::dense},
                                     {30, Route::dense},
                                     {12, Route::ts},
                                     {150, Route::krylov}}) {
    SCOPED_TRACE(count);
    const System system = springs(count);
    const Matrix factor = random_matrix(count, std::min<Index>(count, 20), 2);
    const FactorPrior prior(world(), my_rows(factor));
    const Observations observations =
        observe(system, factor, even_plan(0.1, 3, 2), {Vector::Constant(2, 0.1)});
    const Problem problem{system, prior, observations};
    const Analysis analysis = analyse(problem, {.propagator = route});
    const Projection& projection = analysis.solution.projection;
    Update update = Update::of(analysis.reduction.posterior);
    update.spread = 0.1 * random_matrix(update.spread.rows(), update.spread.cols(), 3);

    const Matrix informed = gather(world(), projection.lift.combine(update.directions));
    const Matrix after = product(informed, update.spread);
    const Times times{2, {1, 6}};
    const Truth truth = dense_forecast(
        problem, whole(state_mean(problem, projection, update.mean)),
        product_nt(factor, factor) - product_nt(informed, informed) + product_nt(after, after),
        system.sensors, times);
    expect_forecast(Forecaster(problem, projection, update, tolerance), truth, system.sensors,
                    times);
  }
}

}  // namespace backcast::test
