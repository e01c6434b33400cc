#include <cmath>

#include "harness.hpp"

namespace backcast::test {

TEST(Compare, MatchesThePublishedExperiments) {
  const auto folder = reference_file("");
  if (!folder) GTEST_SKIP() << "needs the tables in BACKCAST_REFERENCE_DIR";
  const Sandbox sandbox;
  for (const auto& [name, gap, ranks] : {std::tuple{"heat-ideal", 0.00104510, 1},
                                         {"heat-limited", 0.147895, 2},
                                         {"iss-ideal", 0.0133429, 2},
                                         {"iss-limited", 0.529830, 1}}) {
    const std::string system =
        name[0] == 'i' ? " -system " + (*folder / "data/iss1R.mat").string() : "";
    const Outcome outcome =
        sandbox.run(fmt::format("compare -options_file runs/published/{}.yaml{}", name, system),
                    {.ranks = ranks});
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
        EXPECT_NEAR(actual[i] / expected[i], 1, 1e-3)
            << name << ", " << column << ", rank " << i + 1;
      }
    }
  }
}

}  // namespace backcast::test
