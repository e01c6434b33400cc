#include <cmath>
#include <numbers>

#include "harness.hpp"

namespace backcast::test {
namespace {

using std::numbers::pi;

// The posteriors agree at the probes to twice the default -tol, in the second's unit of
// temperature.
void expect_same_probes(const Outcome& expected, const Outcome& actual, double unit = 1) {
  ASSERT_TRUE(succeeded(expected));
  ASSERT_TRUE(succeeded(actual));
  const std::vector<double> deviation = expected.csv("probes.csv").numbers("std");
  for (const char* column : {"mean", "std"}) {
    const std::vector<double> wanted = expected.csv("probes.csv").numbers(column);
    const std::vector<double> found = actual.csv("probes.csv").numbers(column);
    ASSERT_EQ(found.size(), wanted.size());
    for (std::size_t i = 0; i < wanted.size(); ++i) {
      EXPECT_NEAR(found[i] / unit, wanted[i], 2e-3 * deviation[i]) << column << " of probe " << i;
    }
  }
}

TEST(ShippedModels, RecoverTheirTruthOnAnyNumberOfRanks) {
  const Sandbox box;
  for (const std::string name : {"bracket", "contaminant"}) {
    const std::string arguments = fmt::format("-options_file runs/{}/case.yaml", name);
    const Outcome truth = box.run("simulate -seed 1 " + arguments, {.out = "truth"});
    ASSERT_TRUE(succeeded(truth));
    const std::string infer = fmt::format("infer {} -data truth/data.csv", arguments);
    const Outcome one = box.run(infer, {.out = "one"});
    expect_same_probes(one, box.run(infer + " -format xdmf", {.ranks = 3}));
    const Csv probes = one.csv("probes.csv");
    const std::vector<double> values = truth.csv("truth_probes.csv").numbers("value");
    for (std::size_t i = 0; i < values.size(); ++i) {
      EXPECT_NEAR(probes.numbers("mean")[i], values[i], 4 * probes.numbers("std")[i]) << name;
    }
  }
}

// u = 3 + exp(v x / 2 kappa) sin(pi x) cos(pi y) exp(-rate t), in cells of each kind.
TEST(Models, FollowADriftingModeInClosedForm) {
  const Sandbox box;
  box.write("sensors.csv", "name,x,y\nA,0.3,0.2\n");
  const double rate = (0.1 + 0.05) * pi * pi + 0.2 * 0.2 / (4 * 0.1) + 0.5;
  for (const auto& [cells, ranks] : {std::pair{"simplex", 1}, {"tensor", 3}}) {
    const Outcome outcome = box.run(
        fmt::format("simulate -box 20,20 -box_cells {} -degree 2 -conductivity 0.4,0.2 -capacity 4 "
                    "-velocity 0.2,0 -decay 0.5 -source 6 -dirichlet 3 -insulated ymin,ymax "
                    "-truth '3+exp(x)*sin(pi*x)*cos(pi*y)' -sensors sensors.csv -times 0.5:0.5:1 "
                    "-noise_std 0 -tol 1e-5",
                    cells),
        {.ranks = ranks});
    ASSERT_TRUE(succeeded(outcome));
    const double start = std::exp(0.3) * std::sin(0.3 * pi) * std::cos(0.2 * pi);
    EXPECT_THAT(outcome.csv("data.csv").numbers("A"),
                testing::Pointwise(testing::DoubleNear(1e-5),
                                   {3 + start * std::exp(-rate / 2), 3 + start * std::exp(-rate)}));
  }
}

// What one unit of each kind is called.
struct Units {
  double length = 1;
  double time = 1;
  double heat = 1;  // temperature
};

std::string physics_in(const Units& units, bool flowing) {
  const auto [l, t, u] = units;
  const std::string common = fmt::format(
      "-box 24,20 -box_size {},{} -diffusivity '{}*(1+x/{})' -decay {} -source {} -dirichlet "
      "xmin={} -robin xmax={} -ambient {} -flux {} -noise_std {} ",
      1.2 * l, l, 0.05 * l * l / t, l, 0.1 / t, 2 * u / t, 25 * u, 0.3 * l / t, 20 * u,
      0.1 * u * l / t, 0.05 * u);
  if (!flowing) return common + fmt::format("-prior_scale {}", 10 * u / l);
  return common + fmt::format("-velocity {},0 -prior_type matern -prior_std {} -prior_length {}",
                              3 * l / t, 2 * u, 0.5 * l);
}

Outcome simulate_and_infer(const Sandbox& box, const Units& units, bool flowing,
                           const std::string& propagator, const std::string& out) {
  const double l = units.length;
  box.write("sensors.csv", fmt::format("name,x,y,radius\nA,{},{},\nB,{},{},{}\nC,{},{},\n", 0.3 * l,
                                       0.5 * l, 0.9 * l, 0.2 * l, 0.1 * l, 1.2 * l, 0.8 * l));
  box.write("probes.csv", fmt::format("name,x,y\nP,{},{}\nQ,{},0\n", 0.4 * l, 0.45 * l, 0.8 * l));
  const std::string model = physics_in(units, flowing) + " -sensors sensors.csv";
  EXPECT_TRUE(succeeded(box.run(
      fmt::format("simulate {0} -times {1}:{1}:{2}", model, 0.05 * units.time, 0.5 * units.time),
      {.out = "truth"})));
  return box.run(fmt::format("infer {} -data truth/data.csv -probes probes.csv -propagator {}",
                             model, propagator),
                 {.out = out});
}

TEST(Models, GiveOneAnswerInAnyUnits) {
  const Sandbox box;
  for (const auto& [flowing, propagator] :
       {std::pair{false, "krylov"}, {false, "modal"}, {false, "ts"}, {true, "krylov"}}) {
    const Outcome plain = simulate_and_infer(box, {}, flowing, propagator, "plain");
    for (const Units units : {Units{1e6, 1e-6, 1e6}, {1e-6, 1e6, 1e-6}, {1e-6, 1e-6, 1e6}}) {
      SCOPED_TRACE(fmt::format("{} {}", propagator, physics_in(units, flowing)));
      expect_same_probes(plain, simulate_and_infer(box, units, flowing, propagator, "out"),
                         units.heat);
    }
  }
}

}  // namespace
}  // namespace backcast::test
