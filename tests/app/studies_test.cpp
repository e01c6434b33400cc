#include <cmath>

#include "harness.hpp"

namespace backcast::test {
namespace {

const std::string build_folder = std::filesystem::path(BACKCAST_PROGRAM).parent_path();

}  // namespace

TEST(Benchmark, RunsTheProgramAndTheLibraryToTheSameSpectrum) {
  const Sandbox sandbox;
  ASSERT_TRUE(succeeded(sandbox.shell(
      "runs/benchmark/run.py headline --shrink 16 --out timed --only '512$|slepc|modes' --build " +
      build_folder)));
  EXPECT_THAT(Csv(sandbox / "timed/targets.csv").numbers("measured"),
              testing::AllOf(testing::SizeIs(7), testing::Each(testing::Gt(0))));
  ASSERT_TRUE(succeeded(sandbox.shell(
      "cut -d, -f1,13 timed/benchmark.csv | grep -E 'name|library|new-log' > gaps.csv")));
  EXPECT_THAT(Csv(sandbox / "gaps.csv").numbers("spectrum_gap"),
              testing::ElementsAre(testing::Lt(1e-6), testing::Lt(1e-6)));
}

TEST(ScalingStudy, KeepsEachRanksShareAndProjectsIt) {
  const Sandbox sandbox;
  ASSERT_TRUE(succeeded(sandbox.shell(
      fmt::format("runs/scaling/study.py weak --ranks 1,2,3 --project 100 --launcher '{} -n' "
                  "--program {} --out weak -- "
                  "reduce -options_file runs/plate/case.yaml -box 24,24 -rank 5 -variance none",
                  BACKCAST_MPIEXEC, BACKCAST_PROGRAM))));
  const Csv table(sandbox / "weak/scaling.csv");
  EXPECT_THAT(table.text("source"),
              testing::ElementsAre("measured", "measured", "measured", "projection"));
  EXPECT_THAT(
      table.numbers("unknowns"),
      testing::ElementsAre(23 * 23, 33 * 33, 41 * 41, testing::DoubleNear(100 * 24 * 24, 500)));
  EXPECT_GT(table.numbers("messages")[2], 0);
  EXPECT_THAT(read_file(sandbox / "weak/scaling.svg"), testing::HasSubstr("Weak scaling by phase"));
}

}  // namespace backcast::test
