#include "backcast/infer/design.hpp"

#include <numeric>

#include "backcast/model/heat_model.hpp"
#include "backcast/model/log_file.hpp"
#include "backcast/model/power_prior.hpp"
#include "backcast/model/site_file.hpp"
#include "chain_case.hpp"

namespace backcast::test {

namespace {

double information(const Matrix& precision) {
  return cholesky(precision).diagonal().array().log().sum();
}

}  // namespace

TEST(Design, EqualsExhaustiveGreedySearch) {
  const Index total = 14;
  const ChainCase chain(28, total);
  const Observations plan(chain.plan(80), chain.noise(0.01));
  const Problem problem{chain.system, chain.prior, plan};
  const Matrix signal = product(Oracle(problem, chain.factor).forward, chain.factor);

  Matrix precision = Matrix::Identity(28, 28);
  const auto with = [&](Index candidate) -> Matrix {
    const Matrix rows = signal(Eigen::seqN(candidate, 80, total), Eigen::all);
    return precision + product_tn(rows, rows);
  };

  const Design design = place_sensors(problem, {}, total);
  Vector taken = Vector::Zero(total);
  for (const auto& [candidate, gain] : design.chosen) {
    Vector gains(total);
    for (Index i = 0; i < total; ++i) gains[i] = information(with(i)) - information(precision);
    Index best = 0;
    EXPECT_NEAR(gain, (gains - taken).maxCoeff(&best), 1e-4);
    EXPECT_EQ(candidate, best);
    precision = with(best);
    taken[best] = INFINITY;
  }
  EXPECT_EQ(count_above(taken, 0), total);
  EXPECT_NEAR(design.gain_of_all, information(precision), 1e-4);
  EXPECT_THAT([&] { place_sensors(problem, {}, total + 1); }, fails_with<InputError>("-count 15"));
}

TEST(Design, BeatsRandomLayoutsOfTheCrowd) {
  const SiteTable crowd = read_sites(world(), BACKCAST_SOURCE_DIR "/runs/crowd/sensors.csv");
  const HeatModel plate =
      make_heat_model(box_mesh(world(), {{14, 14}}), {.diffusivity = 0.05}, crowd.sites);
  const PowerPrior prior(plate.diffusion, 10, 2);
  const Observations plan(Readings::plan(parse_times("0.02:0.02:2"), 200),
                          {Vector::Constant(200, 0.01)});
  const Problem problem{plate.system, prior, plan};
  const Matrix factor = power_factor(plate.diffusion, 10, 2);
  const Matrix signal = product(Oracle(problem, factor).forward, factor);
  const auto gain_of = [&](const std::vector<Index>& layout) {
    Matrix precision = Matrix::Identity(signal.cols(), signal.cols());
    for (const Index sensor : std::span(layout).first(16)) {
      const Matrix rows = signal(Eigen::seqN(sensor, 100, 200), Eigen::all);
      precision += product_tn(rows, rows);
    }
    return information(precision);
  };

  std::vector<Index> layout;
  double claimed = 0;
  for (const auto& [candidate, gain] : place_sensors(problem, {}, 16).chosen) {
    layout.push_back(candidate);
    claimed += gain;
  }
  EXPECT_NEAR(claimed, gain_of(layout), 1e-3);
  layout.resize(200);
  std::iota(layout.begin(), layout.end(), 0);
  for (std::uint64_t seed = 1; seed <= 100; ++seed) {
    const Vector keys = random_matrix(200, 1, seed);
    std::ranges::sort(layout, {}, [&](Index i) { return keys[i]; });
    EXPECT_GT(claimed, gain_of(layout)) << "seed " << seed;
  }
}

}  // namespace backcast::test
