#include <cmath>

#include "harness.hpp"

namespace backcast::test {
namespace {

using testing::DoubleNear;
using testing::HasSubstr;

// x1' = -x1 is read once and x2' = -3 x2 never, and both start as N(0, 1).
TEST(Forecast, OfAMatrixModelDecaysAsTheClosedFormSays) {
  const Sandbox box;
  box.write("a.csv", "-1,0\n0,-3\n");
  box.write("c.csv", "1,0\n");
  box.write("prior.csv", "1,0\n0,1\n");
  box.write("data.csv", "time,y\n1,2\n");
  const double gain = std::exp(-1) / 0.1;
  const double variance = 1 / (1 + gain * gain);
  for (const int ranks : {1, 3}) {
    const Outcome outcome = box.run(
        "infer -system_a a.csv -system_c c.csv -prior_type matrix -prior_file prior.csv "
        "-data data.csv -noise_std 0.1 -forecast 0:1:2",
        {.ranks = ranks});
    ASSERT_TRUE(succeeded(outcome));
    const Csv table = outcome.csv("forecast.csv");
    EXPECT_THAT(table.header, testing::ElementsAre("time", "state", "mean", "std"));
    ASSERT_THAT(table.numbers("time"), testing::ElementsAre(0, 0, 1, 1, 2, 2));
    for (int t = 0; t < 3; ++t) {
      EXPECT_NEAR(table.numbers("mean")[2 * t], 20 * gain * variance * std::exp(-t), 1e-10);
      EXPECT_NEAR(table.numbers("std")[2 * t], std::sqrt(variance) * std::exp(-t), 1e-10);
      EXPECT_NEAR(table.numbers("std")[2 * t + 1], std::exp(-3 * t), 1e-10);
    }
  }
}

// The sensors' fitted values are a forecast by another route.
TEST(Forecast, AtTheSensorsIsTheFitAndComesWithASeries) {
  const Sandbox box;
  const Outcome outcome = box.run(
      "infer -options_file runs/plate/case.yaml -box 24,24 -probes runs/plate/sensors.csv "
      "-forecast 0,1",
      {.ranks = 2});
  ASSERT_TRUE(succeeded(outcome));
  const Csv table = outcome.csv("forecast.csv");
  const Csv data(box / "runs/plate/data.csv");
  const Csv residuals = outcome.csv("residuals.csv");
  const std::size_t sensors = data.header.size() - 1;
  ASSERT_EQ(table.text("name").size(), 2 * sensors);
  ASSERT_EQ(data.numbers("time")[49], 1);
  for (std::size_t i = sensors; i < 2 * sensors; ++i) {
    const std::string name = table.text("name")[i];
    EXPECT_THAT(table.numbers("mean")[i],
                DoubleNear(data.numbers(name)[49] - residuals.numbers(name)[49],
                           1e-3 * table.numbers("std")[i]));
    EXPECT_LT(table.numbers("std")[i], 0.01);
  }
  EXPECT_THAT(read_file(outcome.folder / "forecast.pvd"), HasSubstr("forecast_001.vtu"));
  EXPECT_THAT(read_file(outcome.folder / "forecast_001.vtu"), HasSubstr(R"(Name="std")"));
}

TEST(Forecast, RefusesTimesThatItCannotServe) {
  for (const std::string times : {"0", "1,-2", "soon", "0:1e-4:1"}) {
    EXPECT_TRUE(refused(
        Sandbox().run("infer -options_file runs/plate/case.yaml -forecast " + times), "-forecast"));
  }
}

}  // namespace
}  // namespace backcast::test
