#include <cmath>

#include "expect_probes.hpp"

namespace backcast::test {
namespace {

const std::string medium_plate = " -options_file runs/plate/case.yaml -box 24,24";
const std::string kept = BACKCAST_SOURCE_DIR "/tests/data/model-v1/";

}  // namespace

TEST(SavedModel, AnswersAsADirectRunDoes) {
  const Sandbox sandbox;
  ASSERT_TRUE(succeeded(sandbox.run("reduce" + medium_plate, {.ranks = 3, .out = "saved"})));
  ASSERT_TRUE(succeeded(
      sandbox.run("simulate -times 0.025:0.031:1.9 -seed 4" + medium_plate, {.out = "other"})));
  for (const auto& [log, ranks] : {std::pair{"runs/plate/data.csv", 1}, {"other/data.csv", 2}}) {
    const Outcome direct =
        sandbox.run(fmt::format("infer -data {} -tol 1e-5", log) + medium_plate, {.out = "direct"});
    const Outcome saved =
        sandbox.run(fmt::format("infer -model saved/model.h5 -data {}", log), {.ranks = ranks});
    ASSERT_TRUE(succeeded(saved));
    EXPECT_EQ(saved.summary()["factorisations"], 0);
    expect_probes(saved.csv("probes.csv"), direct.csv("probes.csv"));
  }
  std::filesystem::copy(sandbox / "other/data.csv", sandbox / "tuesday.csv");
  const Outcome several =
      sandbox.run("infer -model saved/model.h5 -data runs/plate/data.csv,tuesday.csv");
  ASSERT_TRUE(succeeded(several));
  expect_probes(several.csv("tuesday/probes.csv"), Csv(sandbox / "direct/probes.csv"));

  sandbox.write("centre.csv", "name,x,y\np1,0.5,0.5\n");
  const Outcome probed =
      sandbox.run("infer -model saved/model.h5 -data tuesday.csv -probes centre.csv -samples 1");
  ASSERT_TRUE(succeeded(probed));
  EXPECT_NEAR(probed.csv("probes.csv").numbers("mean")[0],
              Csv(sandbox / "direct/probes.csv").numbers("mean")[0], 1e-4);

  sandbox.write("early.csv", "time,s1\n0.001,0.3\n");
  EXPECT_TRUE(refused(sandbox.run("infer -model saved/model.h5 -data early.csv"),
                      "early.csv: the log runs from"));
}

TEST(SavedModel, OfAGivenRankServesItsOwnTimesOnly) {
  const Sandbox sandbox;
  for (const std::string method : {"btq", "olr"}) {
    const std::string options = fmt::format("{} -rank 30 -method {}", medium_plate, method);
    ASSERT_TRUE(succeeded(sandbox.run("reduce" + options, {.out = "saved"})));
    const Outcome saved = sandbox.run("infer -model saved/model.h5 -data runs/plate/data.csv");
    ASSERT_TRUE(succeeded(saved));
    expect_probes(saved.csv("probes.csv"),
                  sandbox.run("infer" + options, {.out = "direct"}).csv("probes.csv"));
  }
  sandbox.write("short.csv", "time,s1,s2\n0.03,0.3,0.1\n");
  EXPECT_TRUE(refused(sandbox.run("infer -model saved/model.h5 -data short.csv"), "without -rank"));
}

// Promised to users: this file is never written again.
TEST(SavedModel, OfFormatVersion1StillOpens) {
  const Sandbox sandbox;
  const Outcome direct =
      sandbox.run("infer -options_file " + kept + "case.yaml", {.out = "direct"});
  for (const std::string more : {"", " -samples 1"}) {
    const Outcome saved = sandbox.run(
        fmt::format("infer -model {0}model.h5 -data {0}data.csv{1}", kept, more), {.ranks = 2});
    ASSERT_TRUE(succeeded(saved));
    expect_probes(saved.csv("probes.csv"), direct.csv("probes.csv"));
  }
}

TEST(SavedModel, IsRefusedIfDamagedOrNewer) {
  const Sandbox sandbox;
  const std::string whole = read_file(kept + "model.h5");
  const std::string command = "infer -model model.h5 -data " + kept + "data.csv";
  const auto edit = [&](const std::string& statement) {
    sandbox.write("model.h5", whole);
    return sandbox.shell(fmt::format(
        R"sh(/usr/bin/python3 -c "import h5py; f = h5py.File('model.h5', 'r+'); {}; f.close()")sh",
        statement));
  };
  ASSERT_TRUE(succeeded(edit("f.attrs['format_version'] = 2")));
  EXPECT_TRUE(refused(sandbox.run(command), "format version 2"));
  ASSERT_TRUE(succeeded(edit("f['nodes/directions'][3, 0] += 0.001")));
  EXPECT_TRUE(refused(sandbox.run(command, {.ranks = 3}), "damaged"));
  ASSERT_TRUE(succeeded(edit("del f['projection/prior_root']")));
  EXPECT_TRUE(refused(sandbox.run(command), "model.h5"));
  sandbox.write("model.h5", whole.substr(0, whole.size() / 2));
  EXPECT_TRUE(refused(sandbox.run(command, {.ranks = 2}), "model.h5"));
}

}  // namespace backcast::test
