#include "harness.hpp"

namespace backcast::test {
namespace {

using testing::HasSubstr;
using testing::Not;

const std::string infer_plate = "infer -options_file runs/plate/case.yaml -box 6,6 ";

TEST(Options, AValueMustParseWhole) {
  const Sandbox box;
  const std::vector<std::pair<std::string, std::string>> mistakes{
      {"-tol 1e-3x", "-tol 1e-3x: '1e-3x' is not a finite number"},
      {"-tol nan", "not a finite number"},
      {"-tol -inf", "not a finite number"},
      {"-tol 1e999", "not a finite number"},
      {"-tol 0", "must be positive"},
      {"-tol", "-tol needs a value"},
      {"-rank 2.5", "-rank 2.5: expected a whole number"},
      {"-seed 99999999999999999999", "expected a whole number"},
      {"-noise_std 1,,2", "an item is missing"},
      {"-method best", "choose one of olr, olru"},
      {"-prior_length 1", "-prior_length has no effect"}};
  for (const auto& [option, message] : mistakes)
    EXPECT_TRUE(refused(box.run(infer_plate + option), message));
  EXPECT_FALSE(std::filesystem::exists(box / "out"));
}

TEST(Options, PathsFollowTheCaseFileThatGaveThem) {
  const Sandbox box;
  box.write("a b/deep/two sensors.csv", "name,x\nleft,0.3\nright,0.6\n");
  box.write("a b/deep/sensors.txt",
            "\xEF\xBB\xBF-sensors \"two sensors.csv\" # both\r\n-box 99\r\n");
  box.write("a b/case.yaml",
            "options_file: deep/sensors.txt\r\nout: here\r\nprior: {scale: 2}\r\n");
  Outcome run =
      box.run("reduce -options_file 'a b/case.yaml' -box 8 --noise-std=0.1 -times 0.1:0.1:1",
              {.ranks = 2, .out = ""});
  ASSERT_TRUE(succeeded(run));
  run.folder = box / "a b/here";
  const nlohmann::json summary = run.summary();
  EXPECT_EQ(summary["unknowns"], 7);
  EXPECT_EQ(summary["options"]["prior_scale"], "2");
  EXPECT_EQ(summary["options"]["prior_exponent"], "2");
  EXPECT_EQ(summary["processes"], 2);
  EXPECT_GT(summary["peak_memory_bytes"]["total"], summary["peak_memory_bytes"]["largest_process"]);
  for (const char* key : {"versions", "rank", "propagator", "error_estimates", "solves",
                          "factorisations", "seconds", "solver_seconds"}) {
    EXPECT_FALSE(summary.at(key).is_null()) << key;
  }
}

TEST(Options, ThoseOfPetscPassAndAreNamedIfUnused) {
  const Sandbox box;
  box.write("log.yaml", "log_view:\nksp:\n  no_such_setting: 1\n");
  const Outcome run = box.run(infer_plate + "-options_file log.yaml");
  ASSERT_TRUE(succeeded(run));
  EXPECT_THAT(run.out, HasSubstr("Event Stage 1"));
  EXPECT_THAT(run.out, HasSubstr("read -ksp_no_such_setting."));
  EXPECT_THAT(box.run(infer_plate).out, Not(HasSubstr("No PETSc")));
}

TEST(Options, ACaseFileServesOtherCommands) {
  const Sandbox box;
  const std::string modes = "modes -options_file runs/plate/case.yaml -box 6,6 -modes 1";
  const Outcome run = box.run(modes);
  ASSERT_TRUE(succeeded(run));
  EXPECT_THAT(run.out, testing::ContainsRegex("case file's .*-sensors.* did not apply to modes"));
  EXPECT_TRUE(refused(box.run(modes + " -noise_std 1"), "-noise_std does not apply to modes"));
}

TEST(Options, ACaseFileIsNeverOverwritten) {
  const Sandbox box;
  box.write("out/summary.json", "-rank 3\n");
  EXPECT_TRUE(refused(box.run(infer_plate + "-options_file out/summary.json"), "summary.json"));
  EXPECT_EQ(read_file(box / "out/summary.json"), "-rank 3\n");
}

}  // namespace
}  // namespace backcast::test
