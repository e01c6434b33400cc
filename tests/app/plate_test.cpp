#include <cmath>

#include "expect_probes.hpp"

namespace backcast::test {
namespace {

using testing::DoubleNear;
using testing::HasSubstr;
using testing::Pointwise;

const std::string plate = " -options_file runs/plate/case.yaml";
const std::string small_plate = plate + " -box 12,12 -rank 8 -variance none";

void expect_spectrum(const Outcome& outcome, const std::vector<double>& expected,
                     double tolerance) {
  const std::vector<double> values = outcome.csv("spectrum.csv").numbers("value");
  ASSERT_GE(values.size(), expected.size());
  for (std::size_t i = 0; i < expected.size(); ++i)
    EXPECT_NEAR(values[i] / expected[i], 1, tolerance) << "rank " << i + 1;
}

std::vector<double> first(std::vector<double> values, std::size_t count) {
  values.resize(count);
  return values;
}

}  // namespace

TEST(Plate, MatchesTheReference) {
  const auto folder = reference_file("reference");
  if (!folder) GTEST_SKIP() << "needs the tables in BACKCAST_REFERENCE_DIR";
  const Sandbox sandbox;
  const Csv spectrum(*folder / "plate32-spectrum.csv");
  for (const auto& [options, ranks] : {std::pair{"", 1}, {"", 3}, {" -propagator modal", 2}}) {
    const Outcome outcome = sandbox.run("infer" + plate + options, {.ranks = ranks});
    ASSERT_TRUE(succeeded(outcome));
    expect_spectrum(outcome, first(spectrum.numbers("tau"), 50), 1e-6);
    expect_probes(outcome.csv("probes.csv"), Csv(*folder / "plate32-probes.csv"));
  }
  const Outcome stepped = sandbox.run("reduce -propagator ts -rank 50 -variance none" + plate);
  ASSERT_TRUE(succeeded(stepped));
  expect_spectrum(stepped, first(spectrum.numbers("tau"), 50), 1e-3);
  const Outcome balanced = sandbox.run("reduce -method btq -rank 50 -variance none" + plate);
  ASSERT_TRUE(succeeded(balanced));
  expect_spectrum(balanced, first(spectrum.numbers("delta"), 50), 1e-5);
}

TEST(Plate, SimulatesAndSamplesAlikeOnAnyNumberOfRanks) {
  const Sandbox sandbox;
  std::vector<std::vector<double>> readings;
  std::vector<std::vector<double>> samples;
  for (const int ranks : {1, 2, 3}) {
    const Outcome simulated =
        sandbox.run("simulate -seed 5" + plate, {.ranks = ranks, .out = "log"});
    ASSERT_TRUE(succeeded(simulated));
    readings.push_back(simulated.csv("data.csv").numbers("s3"));
    const Outcome inferred =
        sandbox.run("infer -data log/data.csv -samples 2 -seed 9" + plate, {.ranks = ranks});
    ASSERT_TRUE(succeeded(inferred));
    samples.push_back(inferred.csv("probe_samples.csv").numbers("sample_2"));
    EXPECT_THAT(readings.back(), Pointwise(DoubleNear(1e-5), readings.front()));
    EXPECT_THAT(samples.back(), Pointwise(DoubleNear(5e-5), samples.front()));
    const std::vector<double> truth = simulated.csv("truth_probes.csv").numbers("value");
    const Csv probes = inferred.csv("probes.csv");
    for (std::size_t i = 0; i < truth.size(); ++i)
      EXPECT_NEAR(probes.numbers("mean")[i], truth[i], 4 * probes.numbers("std")[i]);
  }
}

TEST(TimeStepping, TakesPetscsOptions) {
  const Sandbox sandbox;
  const Outcome exact = sandbox.run("reduce" + small_plate);
  ASSERT_TRUE(succeeded(exact));
  const std::vector<double> expected = exact.csv("spectrum.csv").numbers("value");
  for (const std::string options : {"-ts_type cn", "-eps_type subspace", "-eps_type lanczos",
                                    "-ksp_type cg -pc_type jacobi", "-ts_type beuler -tol 3e-2"}) {
    SCOPED_TRACE(options);
    const Outcome outcome =
        sandbox.run(fmt::format("reduce -propagator ts{} {}", small_plate, options));
    ASSERT_TRUE(succeeded(outcome));
    expect_spectrum(outcome, expected,
                    std::stod(outcome.summary()["options"]["tol"].get<std::string>()));
    EXPECT_THAT(outcome.out, testing::Not(HasSubstr("No PETSc")));
  }
}

TEST(TimeStepping, RefusesWhatWouldBeWrong) {
  const Sandbox sandbox;
  const std::string command = "reduce -propagator ts" + small_plate;
  EXPECT_TRUE(refused(sandbox.run(command + " -ts_type bdf"), "-ts_type bdf"));
  EXPECT_TRUE(refused(sandbox.run(command + " -ts_adapt_type basic"), "-ts_adapt_type"));
  EXPECT_TRUE(refused(sandbox.run(command + " -eps_smallest_real"), "largest"));
  EXPECT_TRUE(refused(sandbox.run(command + " -method btq"), "-propagator krylov"));
  EXPECT_TRUE(failed(sandbox.run(command + " -ts_type beuler -ts_max_steps 300"), "-ts_max_steps"));
}

TEST(TimeStepping, AHeldStepOwnsUpToItsError) {
  const Sandbox sandbox;
  const double exact =
      sandbox.run("reduce" + small_plate).csv("spectrum.csv").numbers("value").back();
  const Outcome held = sandbox.run(
      "infer -propagator ts -ts_type beuler -ts_dt 0.02 -ts_adapt_type none" + small_plate);
  ASSERT_TRUE(succeeded(held));
  EXPECT_FALSE(held.summary()["tolerance_met"]);
  const double error = std::abs(held.csv("spectrum.csv").numbers("value").back() / exact - 1);
  EXPECT_GT(error, 1e-2);
  EXPECT_GT(held.summary()["error_estimates"]["spectrum"].get<double>(), 0.8 * error);
}

}  // namespace backcast::test
