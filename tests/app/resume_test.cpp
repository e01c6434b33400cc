#include <random>

#include "harness.hpp"

namespace backcast::test {
namespace {

namespace fs = std::filesystem;

const std::string saving_plate = " -options_file runs/plate/case.yaml -checkpoint always";
const std::string krylov = "infer" + saving_plate + " -box 24,24 -propagator krylov";
const std::string checkpoints = "out/.backcast/checkpoints";

/// Sends SIGKILL to every rank once rank 0 has saved so many bytes.
Outcome kill_at(const Sandbox& box, const std::string& arguments, int ranks, std::int64_t bytes) {
  box.write("victim.sh", fmt::format(R"sh(
    [ "${{OMPI_COMM_WORLD_RANK:-${{PMI_RANK:-0}}}}" != 0 ] || (
      until [ "$(stat -c %s {}/rank0 || echo 0)" -ge {} ]; do kill -0 $$ || exit; done
      kill -KILL $(cat pids)
    ) >/dev/null 2>&1 &
    echo $$ >>pids
    exec '{}' "$@")sh",
                                     checkpoints, bytes, BACKCAST_PROGRAM));
  fs::remove(box / "pids");
  return box.run("victim.sh " + arguments, {.ranks = ranks, .program = "sh"});
}

struct LongRun {
  std::string name;
  std::string arguments;
  int ranks;
  std::string result;
};

std::ostream& operator<<(std::ostream& stream, const LongRun& run) { return stream << run.name; }

class Killed : public testing::TestWithParam<LongRun> {};

TEST_P(Killed, AtRandomMomentsResumesToTheSameAnswer) {
  const auto& [name, arguments, ranks, result] = GetParam();
  const Sandbox box;
  const Outcome whole = box.run(arguments, {.ranks = ranks, .out = "whole"});
  ASSERT_TRUE(succeeded(whole));
  const nlohmann::json full = whole.summary();
  std::seed_seq seed(name.begin(), name.end());
  std::mt19937 random(seed);
  // A run may end before the signal arrives, and that does not count.
  int kills = 0;
  for (int attempt = 0; attempt < 20 && kills < 4; ++attempt) {
    const auto bytes = full["checkpoint"]["bytes"].get<std::int64_t>() * (25 + random() % 70) / 100;
    fs::remove_all(box / "out");
    kill_at(box, arguments, ranks, static_cast<std::int64_t>(bytes));
    if (fs::exists(box / "out/summary.json")) continue;
    ++kills;
    const Outcome resumed = box.run(arguments, {.ranks = ranks});
    ASSERT_TRUE(succeeded(resumed));
    EXPECT_TRUE(read_file(resumed.folder / result) == read_file(whole.folder / result));
    const nlohmann::json rest = resumed.summary();
    EXPECT_LT(rest["solves"], full["solves"]);
    EXPECT_LT(rest["checkpoint"]["saved"], full["checkpoint"]["saved"]);
    EXPECT_FALSE(fs::exists(box / checkpoints));
  }
  EXPECT_EQ(kills, 4);
}

INSTANTIATE_TEST_SUITE_P(
    Runs, Killed,
    testing::Values(
        LongRun{"krylov", krylov, 2, "posterior.vtu"},
        LongRun{"multigrid", krylov + " -box 16,16 -pc_type gamg -variance none", 1,
                "posterior.vtu"},
        LongRun{"modes", "modes -box 20,20 -modes 250 -checkpoint always", 1, "modes.vtu"},
        LongRun{"ts", "infer" + saving_plate + " -box 12,12 -propagator ts -rank 8", 1,
                "posterior.vtu"},
        LongRun{"chains",
                "infer -options_file runs/spikes/case.yaml -box 6,6 -propagator krylov -checkpoint "
                "always "
                "-effective_samples 300",
                1, "posterior.vtu"}),
    testing::PrintToStringParamName());

TEST(Checkpoint, OfOtherInputsIsRefusedAndKept) {
  const Sandbox box;
  const std::string log = read_file(box / "runs/plate/data.csv");
  box.write("log.csv", log);
  const std::string command = krylov + " -box 64,64 -data log.csv";
  kill_at(box, command, 1, 1'000'000);
  EXPECT_TRUE(
      refused(box.run(command + " -noise_std 0.02"), "-noise_std was 0.01 and is now 0.02"));
  EXPECT_TRUE(refused(box.run(command, {.ranks = 2}), "the number of ranks was 1"));
  box.write("log.csv", std::string(log).replace(log.find("0.374133"), 3, "0.4"));
  EXPECT_TRUE(refused(box.run(command), "-data was a file of checksum"));
  box.write("moved.csv", log);
  const Outcome resumed = box.run(command + " -data moved.csv -checkpoint auto -tol 1e-2");
  ASSERT_TRUE(succeeded(resumed));
  EXPECT_GT(resumed.summary()["checkpoint"]["restored"], 0);
}

TEST(Checkpoint, ThatIsDamagedIsComputedAgainAndEarlierResultsStay) {
  const Sandbox box;
  const std::string command = krylov + " -box 64,64";
  ASSERT_TRUE(succeeded(box.run(command)));
  const std::string answer = read_file(box / "out/posterior.vtu");
  kill_at(box, command, 1, 3'000'000);
  EXPECT_TRUE(read_file(box / "out/posterior.vtu") == answer);
  std::string journal = read_file(box / checkpoints / "rank0");
  journal[1'000'000] ^= 1;
  box.write(checkpoints + "/rank0", journal.substr(0, 2'500'000));
  const Outcome resumed = box.run(command);
  ASSERT_TRUE(succeeded(resumed));
  EXPECT_GT(resumed.summary()["checkpoint"]["restored"], 0);
  EXPECT_TRUE(read_file(box / "out/posterior.vtu") == answer);
}

TEST(FullDisk, DropsTheCheckpointAndThenKeepsEarlierResults) {
  const Sandbox box;
  const auto with_blocks = [](int count) {
    return Launch{.prefix = fmt::format("trap '' XFSZ; ulimit -f {}; OMPI_MCA_btl=self", count)};
  };
  const Outcome first = box.run(krylov, with_blocks(1500));
  ASSERT_TRUE(succeeded(first));
  EXPECT_THAT(first.out, testing::HasSubstr("checkpoint was dropped"));
  const std::string summary = read_file(box / "out/summary.json");
  const std::string answer = read_file(box / "out/posterior.vtu");
  const Outcome second = box.run(krylov + " -noise_std 1", with_blocks(40));
  EXPECT_TRUE(failed(second, "cannot write"));
  EXPECT_EQ(read_file(box / "out/summary.json"), summary);
  EXPECT_TRUE(read_file(box / "out/posterior.vtu") == answer);
}

}  // namespace
}  // namespace backcast::test
