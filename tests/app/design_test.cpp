#include <numeric>

#include "harness.hpp"

namespace backcast::test {

TEST(Design, WritesASensorsFileThatGivesTheGainItPromised) {
  const Sandbox box;
  box.write("spots.csv",
            "name,x,y,std,radius,region\nA,0.5,0.5,,,\ntwin,0.5,0.501,0.02,,\nB,0.25,0.3,0.005,,\n"
            "wide,0.7,0.7,,0.15,\nwall,0.99,0.01,,,\nside,,,0.002,,xmin\n");
  const std::string model =
      "-box 12,12 -insulated xmin -diffusivity 0.05 -noise_std 0.01 -prior_scale 10 ";
  const std::string times = "-times 0.1:0.1:2 ";
  const std::string design = "design -candidates spots.csv " + model + times;
  const Outcome outcome = box.run(design + "-count 4", {.ranks = 3, .out = "design"});
  ASSERT_TRUE(succeeded(outcome));
  const Csv sensors = outcome.csv("sensors.csv");
  EXPECT_THAT(sensors.text("name"), testing::UnorderedElementsAre("A", "B", "wide", "side"));
  const std::vector<double> gains = sensors.numbers("gain");
  EXPECT_TRUE(std::ranges::is_sorted(gains, std::greater()));

  const std::string chosen = model + "-sensors design/sensors.csv ";
  ASSERT_TRUE(succeeded(box.run("simulate " + chosen + times, {.out = "log"})));
  const Outcome inferred = box.run("infer -data log/data.csv " + chosen);
  ASSERT_TRUE(succeeded(inferred));
  EXPECT_THAT(inferred.out, testing::Not(testing::HasSubstr("not used")));
  EXPECT_NEAR(inferred.summary()["checks"]["information_gain"].get<double>(),
              std::accumulate(gains.begin(), gains.end(), 0.0), 1e-3);

  EXPECT_TRUE(refused(box.run(design + "-count 7"), "more than the 6 candidates"));
}

}  // namespace backcast::test
