#include <cmath>
#include <set>

#include "harness.hpp"

namespace backcast::test {
namespace {

using testing::HasSubstr;

const std::string clean_log = "-options_file runs/plate/case.yaml ";
const std::string spikes = "-options_file runs/spikes/case.yaml ";

using Reading = std::pair<std::string, double>;

// Copies a log with every twentieth reading off by 1, and returns those readings.
std::set<Reading> add_spikes(const Sandbox& box, const Csv& log, const std::string& name) {
  std::set<Reading> moved;
  std::string text = "time,sensor,value\n";
  const std::vector<double> times = log.numbers("time");
  for (std::size_t j = 1; j < log.header.size(); ++j) {
    const std::vector<double> values = log.numbers(log.header[j]);
    for (std::size_t i = 0; i < times.size(); ++i) {
      const bool spiked = (i + 7 * j) % 20 == 0;
      if (spiked) moved.emplace(log.header[j], times[i]);
      text += fmt::format("{},{},{}\n", times[i], log.header[j],
                          values[i] + (!spiked      ? 0
                                       : i % 3 == 0 ? -1
                                                    : 1));
    }
  }
  box.write(name, text);
  return moved;
}

// The MAP agrees to -tol, and what is sampled to its Monte Carlo error.
void expect_same_sampled_probes(const Csv& expected, const Csv& actual) {
  const std::vector<double> deviation = expected.numbers("std");
  for (const auto& [column, bound] : {std::pair{"map", 2e-3}, {"mean", 0.06}, {"std", 0.06}}) {
    for (std::size_t i = 0; i < deviation.size(); ++i) {
      EXPECT_NEAR(actual.numbers(column).at(i), expected.numbers(column)[i], bound * deviation[i])
          << column << " of probe " << i;
    }
  }
}

TEST(Spikes, BarelyMoveTheLaplacianMeanAndHeadTheSuspects) {
  const Sandbox box;
  std::string nodes = "name,x,y\n";
  for (int i = 0; i < 31 * 31; ++i)
    nodes += fmt::format("n{},{},{}\n", i, (1 + i % 31) / 32.0, (1 + std::floor(i / 31.0)) / 32);
  box.write("nodes.csv", nodes);
  const std::string everywhere = clean_log + "-probes nodes.csv ";
  const Outcome truth = box.run("simulate -seed 1 " + everywhere, {.out = "truth"});
  ASSERT_TRUE(succeeded(truth));
  const std::vector<double> exact = truth.csv("truth_probes.csv").numbers("value");
  const std::set<Reading> moved = add_spikes(box, truth.csv("data.csv"), "spiked.csv");
  const auto error_of = [&](const std::string& arguments) {
    const Outcome outcome = box.run("infer " + everywhere + arguments);
    EXPECT_TRUE(succeeded(outcome));
    const std::vector<double> mean = outcome.csv("probes.csv").numbers("mean");
    double error = 0;
    for (std::size_t i = 0; i < exact.size(); ++i) error = std::hypot(error, mean.at(i) - exact[i]);
    return error;
  };
  const double clean = error_of("-data truth/data.csv");
  EXPECT_GT(error_of("-data spiked.csv"), 5 * clean);
  EXPECT_LT(error_of("-data spiked.csv -noise_type laplace"), 1.5 * clean);

  const Csv suspects(box / "out/suspects.csv");
  std::set<Reading> listed;
  for (std::size_t i = 0; i < suspects.text("sensor").size(); ++i)
    listed.emplace(suspects.text("sensor")[i], suspects.numbers("time")[i]);
  EXPECT_EQ(moved.size(), 80);
  EXPECT_EQ(listed, moved);
}

TEST(Spikes, GiveOneAnswerOnAnyRanksAndFromASavedModel) {
  const Sandbox box;
  const Outcome direct = box.run("infer -samples 2 " + spikes, {.out = "direct"});
  ASSERT_TRUE(succeeded(direct));
  const nlohmann::json summary = direct.summary();
  EXPECT_GE(summary["sampler"]["effective_samples"].get<double>(), 1000);
  EXPECT_LE(summary["sampler"]["r_hat"].get<double>(), 1.01);
  EXPECT_LE(summary["error_estimates"]["duality_gap"].get<double>(), 5e-7);
  EXPECT_EQ(summary["checks"]["suspects"], 80);
  EXPECT_EQ(summary["checks"]["passed"], true);
  EXPECT_THAT(read_file(direct.folder / "posterior.vtu"),
              testing::AllOf(HasSubstr("Name=\"map\""), HasSubstr("Name=\"sample_2\"")));

  ASSERT_TRUE(succeeded(box.run("reduce " + spikes, {.out = "saved"})));
  const std::string saved = "infer -model saved/model.h5 -data runs/spikes/data.csv ";
  for (const auto& [arguments, ranks] :
       {std::pair{"infer -method tlbt " + spikes, 3}, {saved, 2}}) {
    const Outcome other = box.run(arguments, {.ranks = ranks});
    ASSERT_TRUE(succeeded(other));
    expect_same_sampled_probes(direct.csv("probes.csv"), other.csv("probes.csv"));
  }
  const Outcome gaussian = box.run("infer " + spikes + "-noise_type gaussian");
  EXPECT_THAT(gaussian.out, HasSubstr("-noise_type laplace withstands them"));
  EXPECT_EQ(gaussian.summary()["checks"]["passed"], false);
  EXPECT_THAT(read_file(gaussian.folder / "report.html"), HasSubstr("Do not rely on this"));
}

TEST(Spikes, RefusalsAndFailures) {
  const Sandbox box;
  const std::string infer = "infer " + spikes + "-box 8,8 ";
  EXPECT_TRUE(refused(box.run(infer + "-fit"), "under Gaussian noise"));
  EXPECT_TRUE(refused(box.run("infer -max_sweeps 5 " + clean_log), "-max_sweeps"));
  EXPECT_TRUE(failed(box.run(infer + "-max_sweeps 5", {.ranks = 2}), "had not mixed"));
}

TEST(Checks, PassTheTrueNoiseAndRecoverItFromAnUnderstatedOne) {
  const Sandbox box;
  const Outcome right = box.run("infer " + clean_log);
  EXPECT_THAT(right.out, HasSubstr("The residuals fit the stated noise"));
  EXPECT_EQ(right.summary()["checks"]["passed"], true);

  const std::string understated = clean_log + "-noise_std 0.001 ";
  ASSERT_TRUE(succeeded(box.run("reduce " + understated, {.out = "saved"})));
  for (const std::string& model :
       {understated, std::string("-model saved/model.h5 -data runs/plate/data.csv ")}) {
    const Outcome wrong = box.run("infer -fit " + model);
    ASSERT_TRUE(succeeded(wrong));
    EXPECT_THAT(wrong.out, HasSubstr("the noise is understated"));
    const nlohmann::json summary = wrong.summary();
    EXPECT_EQ(summary["checks"]["passed"], false);
    EXPECT_EQ(summary["checks"]["sensors"]["s3"]["verdict"], "too large");
    EXPECT_NEAR(summary["fit"]["noise_std"].get<double>(), 0.01, 0.0005);
  }
}

}  // namespace
}  // namespace backcast::test
