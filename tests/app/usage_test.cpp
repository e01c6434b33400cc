#include "harness.hpp"

namespace backcast::test {
namespace {

using testing::HasSubstr;
using testing::Not;

TEST(Usage, HelpIsOursAloneAndPrintedOnce) {
  const Sandbox box;
  const Outcome one = box.run("-help");
  ASSERT_TRUE(succeeded(one));
  EXPECT_THAT(one.out, HasSubstr("consistency"));
  EXPECT_EQ(box.run("--help", {.ranks = 2}).out, one.out);

  const Outcome modes = box.run("modes -help");
  ASSERT_TRUE(succeeded(modes));
  EXPECT_THAT(modes.out, HasSubstr("-modes K"));
  EXPECT_THAT(modes.out, Not(HasSubstr("-sensors")));
  EXPECT_THAT(modes.out, Not(HasSubstr("-on_error_abort")));
}

TEST(Usage, ManualListsTheProgramsOwnOptions) {
  EXPECT_EQ(Sandbox().run("-help markdown").out, read_file(BACKCAST_SOURCE_DIR "/docs/options.md"))
      << "run: build/backcast -help markdown > docs/options.md";
}

TEST(Usage, VersionIsOneLine) {
  EXPECT_THAT(Sandbox().run("-version").out, testing::MatchesRegex("backcast [0-9.]+\n"));
}

TEST(Usage, MistakesAreNamedWithTheirRemedy) {
  const Sandbox box;
  EXPECT_TRUE(refused(box.run("", {.out = ""}), "must be a command"));
  EXPECT_TRUE(refused(box.run("infre"), "did you mean infer?"));
  EXPECT_TRUE(refused(box.run("infer -nosie_std 1", {.ranks = 3}), "did you mean -noise_std?"));
  EXPECT_TRUE(refused(box.run("infer -tolerance 1"), "did you mean -tol?"));
  EXPECT_TRUE(refused(box.run("infer -zzzzzz"), "backcast infer -help"));
  EXPECT_TRUE(refused(box.run("modes -sensors s.csv"), "-sensors does not apply to modes"));
  EXPECT_TRUE(refused(box.run("infer -box 4 4"), "'4' is neither an option"));
  EXPECT_FALSE(std::filesystem::exists(box / "out"));
}

TEST(CaseFile, GivesWayToTheCommandLineOnEitherSide) {
  const Sandbox box;
  box.write("a.yaml", "box: 8\nmodes: 2\ndiffusivity: 2\n");
  const Outcome outcome = box.run("modes -modes 3 -options_file a.yaml -box 9");
  ASSERT_TRUE(succeeded(outcome));
  EXPECT_EQ(outcome.csv("modes.csv").numbers("mode").size(), 3);
  EXPECT_EQ(outcome.summary()["unknowns"], 8);
}

TEST(CaseFile, MistakesAreNamedWithTheirLine) {
  const Sandbox box;
  const auto with = [&](const std::string& name, const std::string& content) {
    box.write(name, content);
    return box.run("infer -options_file " + name);
  };
  EXPECT_TRUE(refused(box.run("infer -options_file none.yaml", {.ranks = 2}), "cannot read none"));
  EXPECT_TRUE(refused(box.run("infer -options_file runs/.."), "cannot read"));
  EXPECT_TRUE(refused(with("a.yaml", "\n"), "a.yaml is empty"));
  EXPECT_TRUE(refused(with("a.yaml", "rank: 3\nbox: [4, 4\n"), "not valid YAML"));
  EXPECT_TRUE(refused(with("a.yaml", ",rank: 3\n"), "stray comma"));
  EXPECT_TRUE(refused(with("a.yaml", "-rank 3\n"), "a.yaml:1: expected lines"));
  EXPECT_TRUE(refused(with("a.yaml", "rank: 3\nsensors: [[0, 1]]\n"), "a.yaml:2: the list"));
  EXPECT_TRUE(refused(with("a.yaml", "a: &a\n  b: *a\n"), "nested too deeply"));
  EXPECT_TRUE(refused(with("a.yaml", "options_file: a.yaml\n"), "include itself"));
  EXPECT_TRUE(refused(with("a.yaml", "\xEF\xBB\xBFrank: 3\r\nprior:\r\n  sacle: 1\r\n"),
                      "a.yaml:3: there is no option -prior_sacle; did you mean -prior_scale?"));
  EXPECT_TRUE(refused(with("a.txt", "# rank\r\n-rank 3 # three\r\n-sed 1\r\n"), "a.txt:3: there"));
  EXPECT_TRUE(refused(with("a.txt", "# rank\r-rank 3\r-sed 1\r"), "a.txt:3: there"));
  EXPECT_TRUE(refused(with("a.yaml", "rank:\u00a03\nsed: 1\n"), "a.yaml:2: there"));
  EXPECT_TRUE(refused(with("a.yaml", "prior:\n\tscale: 1\n"), "not tabs"));
  EXPECT_TRUE(refused(with("a.txt", "-data \"my log.csv\n"), "a.txt:1: a quotation mark"));
  EXPECT_TRUE(refused(with("a.txt", std::string("\xFF\xFE-\0r\0", 6)), "UTF-8"));
}

}  // namespace
}  // namespace backcast::test
