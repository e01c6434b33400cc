#include <cmath>

#include "harness.hpp"

namespace backcast::test {
namespace {

using testing::DoubleNear;
using testing::HasSubstr;
using testing::Pointwise;

const std::string plate = " -options_file runs/plate/case.yaml";
const std::string small_plate = plate + " -box 12,12 -rank 8 -variance none";

void expect_spectrum(const Outcome& outcome, const std::vector<double>& expected, double tolerance) {
  const std::vector<double> values = outcome.csv("spectrum.csv").numbers("value");
  ASSERT_GE(values.size(), expected.size());
  for (std::size_t i = 0; i < expected.size(); ++i) EXPECT_NEAR(values[i] / expected[i], 1, tolerance) << "rank " << i + 1;
}

void expect_probes(const Csv& actual, const Csv& expected) {
  ASSERT_EQ(actual.text("name"), expected.text("name"));
  const std::vector<double> std = expected.numbers("std");
  for (std::size_t i = 0; i < std.size(); ++i) {
    EXPECT_NEAR(actual.numbers("mean")[i], expected.numbers("mean")[i], 1e-3 * std[i]);
    EXPECT_NEAR(actual.numbers("std")[i], std[i], 1e-3 * std[i]);
  }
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
    const Outcome simulated = sandbox.run("simulate -seed 5" + plate, {.ranks = ranks, .out = "log"});
    ASSERT_TRUE(succeeded(simulated));
    readings.push_back(simulated.csv("data.csv").numbers("s3"));
    const Outcome inferred = sandbox.run("infer -data log/data.csv -samples 2 -seed 9" + plate, {.ranks = ranks});
    ASSERT_TRUE(succeeded(inferred));
    samples.push_back(inferred.csv("probe_samples.csv").numbers("sample_2"));
    EXPECT_THAT(readings.back(), Pointwise(DoubleNear(1e-5), readings.front()));
    EXPECT_THAT(samples.back(), Pointwise(DoubleNear(5e-5), samples.front()));
    const std::vector<double> truth = simulated.csv("truth_probes.csv").numbers("value");
    const Csv probes = inferred.csv("probes.csv");
    for (std::size_t i = 0; i < truth.size(); ++i) EXPECT_NEAR(probes.numbers("mean")[i], truth[i], 4 * probes.numbers("std")[i]);
  }
}

TEST(TimeStepping, TakesPetscsOptions) {
  const Sandbox sandbox;
  const Outcome exact = sandbox.run("reduce" + small_plate);
  ASSERT_TRUE(succeeded(exact));
  const std::vector<double> expected = exact.csv("spectrum.csv").numbers("value");
  for (const std::string options : {"-ts_type cn", "-eps_type subspace", "-eps_type lanczos", "-ksp_type cg -pc_type jacobi", "-ts_type beuler -tol 3e-2"}) {
    SCOPED_TRACE(options);
    const Outcome outcome = sandbox.run("reduce -propagator ts" + small_plate + " " + options);
    ASSERT_TRUE(succeeded(outcome));
    expect_spectrum(outcome, expected, std::stod(outcome.summary()["options"]["tol"].get<std::string>()));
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
  const double exact = sandbox.run("reduce" + small_plate).csv("spectrum.csv").numbers("value").back();
  const Outcome held = sandbox.run("infer -propagator ts -ts_type beuler -ts_dt 0.02 -ts_adapt_type none" + small_plate);
  ASSERT_TRUE(succeeded(held));
  EXPECT_FALSE(held.summary()["tolerance_met"]);
  const double error = std::abs(held.csv("spectrum.csv").numbers("value").back() / exact - 1);
  EXPECT_GT(error, 1e-2);
  EXPECT_GT(held.summary()["error_estimates"]["spectrum"].get<double>(), 0.8 * error);
}

TEST(SavedModel, AnswersAsADirectRunDoes) {
  const Sandbox sandbox;
  ASSERT_TRUE(succeeded(sandbox.run("reduce" + plate, {.ranks = 3, .out = "saved"})));
  ASSERT_TRUE(succeeded(sandbox.run("simulate -times 0.025:0.031:1.9 -seed 4" + plate, {.out = "other"})));
  for (const auto& [log, ranks] : {std::pair{"runs/plate/data.csv", 1}, {"other/data.csv", 2}}) {
    const Outcome direct = sandbox.run(fmt::format("infer -data {} -tol 1e-5", log) + plate, {.out = "direct"});
    const Outcome saved = sandbox.run(fmt::format("infer -model saved/model.h5 -data {}", log), {.ranks = ranks});
    ASSERT_TRUE(succeeded(saved));
    EXPECT_EQ(saved.summary()["factorisations"], 0);
    expect_probes(saved.csv("probes.csv"), direct.csv("probes.csv"));
  }
  std::filesystem::copy(sandbox / "other/data.csv", sandbox / "tuesday.csv");
  const Outcome several = sandbox.run("infer -model saved/model.h5 -data runs/plate/data.csv,tuesday.csv");
  ASSERT_TRUE(succeeded(several));
  expect_probes(several.csv("tuesday/probes.csv"), Csv(sandbox / "direct/probes.csv"));

  sandbox.write("centre.csv", "name,x,y\np1,0.5,0.5\n");
  const Outcome probed = sandbox.run("infer -model saved/model.h5 -data tuesday.csv -probes centre.csv -samples 1");
  ASSERT_TRUE(succeeded(probed));
  EXPECT_NEAR(probed.csv("probes.csv").numbers("mean")[0], Csv(sandbox / "direct/probes.csv").numbers("mean")[0], 1e-4);

  sandbox.write("early.csv", "time,s1\n0.001,0.3\n");
  EXPECT_TRUE(refused(sandbox.run("infer -model saved/model.h5 -data early.csv"), "early.csv: the log runs from"));
}

TEST(SavedModel, OfAGivenRankServesItsOwnTimesOnly) {
  const Sandbox sandbox;
  for (const std::string method : {"btq", "olr"}) {
    const std::string options = plate + " -rank 30 -method " + method;
    ASSERT_TRUE(succeeded(sandbox.run("reduce" + options, {.out = "saved"})));
    const Outcome saved = sandbox.run("infer -model saved/model.h5 -data runs/plate/data.csv");
    ASSERT_TRUE(succeeded(saved));
    expect_probes(saved.csv("probes.csv"), sandbox.run("infer" + options, {.out = "direct"}).csv("probes.csv"));
  }
  sandbox.write("short.csv", "time,s1,s2\n0.03,0.3,0.1\n");
  EXPECT_TRUE(refused(sandbox.run("infer -model saved/model.h5 -data short.csv"), "without -rank"));
}

TEST(Compare, MatchesThePublishedExperiments) {
  const auto folder = reference_file("");
  if (!folder) GTEST_SKIP() << "needs the tables in BACKCAST_REFERENCE_DIR";
  const Sandbox sandbox;
  for (const auto& [name, gap, ranks] : {std::tuple{"heat-ideal", 0.00104510, 1}, {"heat-limited", 0.147895, 2},
                                         {"iss-ideal", 0.0133429, 2}, {"iss-limited", 0.529830, 1}}) {
    const std::string system = name[0] == 'i' ? " -system " + (*folder / "data/iss1R.mat").string() : "";
    const Outcome outcome = sandbox.run(fmt::format("compare -options_file runs/published/{}.yaml{}", name, system), {.ranks = ranks});
    ASSERT_TRUE(succeeded(outcome));
    EXPECT_NEAR(outcome.summary()["gramian_gap"].get<double>(), gap, 1e-5 * gap);
    const Csv table = outcome.csv("compare.csv");
    const Csv reference(*folder / fmt::format("reference/{}.csv", name));
    for (const std::string& column : reference.header) {
      const std::vector<double> expected = reference.numbers(column);
      const std::vector<double> actual = table.numbers(column);
      ASSERT_EQ(actual.size(), expected.size());
      const double floor = column == "tau" || column == "delta" ? 1e-9 * expected[0] : 1e-8;
      for (std::size_t i = 0; i < expected.size(); ++i) {
        if (!(expected[i] > floor)) continue;
        EXPECT_NEAR(actual[i] / expected[i], 1, 1e-3) << name << ", " << column << ", rank " << i + 1;
      }
    }
  }
}

}  // namespace backcast::test
