#include "backcast/storage/output_folder.hpp"

#include <fstream>
#include <map>

#include "support/support.hpp"

namespace backcast::test {
namespace {

namespace fs = std::filesystem;
using Files = std::map<std::string, std::string>;

// The visible files of a folder, and their content.
Files files_in(const fs::path& folder) {
  MPI_Barrier(world());
  Files files;
  for (auto entry = fs::recursive_directory_iterator(folder); entry != fs::end(entry); ++entry) {
    if (entry->path().filename() == ".backcast") {
      entry.disable_recursion_pending();
    } else if (entry->is_regular_file()) {
      std::getline(std::ifstream(entry->path()), files[entry->path().lexically_relative(folder)]);
    }
  }
  MPI_Barrier(world());
  return files;
}

void stage(const OutputFolder& output, const Files& results) {
  for (const auto& result : results) {
    const fs::path path = output.stage(result.first);
    on_root(world(), [&] { write_file(path, result.second); });
  }
}

void run(const fs::path& folder, const Files& results, const std::vector<fs::path>& inputs = {}) {
  OutputFolder output(world(), folder, inputs);
  stage(output, results);
  output.publish();
}

TEST(OutputFolder, ReplacesEarlierResultsAndKeepsTheUsersFiles) {
  const Scratch scratch;
  run(scratch / "out", {{"summary.json", "1"}, {"probes.csv", "1"}, {"log 1/probes.csv", "1"}});
  scratch.write("out/notes.txt", "mine");
  run(scratch / "out", {{"summary.json", "2"}, {"model.h5", "2"}});
  EXPECT_EQ(files_in(scratch / "out"),
            (Files{{"summary.json", "2"}, {"model.h5", "2"}, {"notes.txt", "mine"}}));
  EXPECT_FALSE(fs::exists(scratch / "out/log 1"));
}

TEST(OutputFolder, AFailedRunLeavesOnlyItsCheckpoints) {
  const Scratch scratch;
  const Files first{{"summary.json", "1"}, {"probes.csv", "1"}};
  run(scratch / "out", first);
  fs::path checkpoint;
  {
    const OutputFolder output(world(), scratch / "out");
    stage(output, {{"probes.csv", "2"}});
    checkpoint = output.checkpoint("basis");
    on_root(world(), [&] { write_file(checkpoint, "saved"); });
    EXPECT_EQ(files_in(scratch / "out"), first);
  }
  EXPECT_EQ(files_in(scratch / "out"), first);
  EXPECT_TRUE(fs::exists(checkpoint));
  run(scratch / "out", {{"summary.json", "3"}});
  EXPECT_FALSE(fs::exists(checkpoint));
}

TEST(OutputFolder, AFailedRunLeavesNoNewFolder) {
  const Scratch scratch;
  { const OutputFolder output(world(), scratch / "out"); }
  MPI_Barrier(world());
  EXPECT_FALSE(fs::exists(scratch / "out"));
}

TEST(OutputFolder, RefusesToOverwriteAnInputUnderAnyPath) {
  const Scratch scratch;
  scratch.write("probes.csv", "mine");
  const OutputFolder output(world(), scratch / ".", {scratch / "././probes.csv"});
  EXPECT_THAT([&] { output.expect({"probes.csv"}); }, fails_with<InputError>("overwrite an input"));
}

TEST(OutputFolder, SetsAsideAFileThatNoRunWrote) {
  const Scratch scratch;
  run(scratch / "out", {{"data.csv", "simulated"}});
  scratch.write("out/data.csv", "measured!");
  run(scratch / "out", {{"data.csv", "again"}});
  EXPECT_EQ(files_in(scratch / "out"),
            (Files{{"data.csv", "again"}, {"data.backup1.csv", "measured!"}}));
}

TEST(OutputFolder, KeepsTheRunThatItsInputsCameFrom) {
  const Scratch scratch;
  const fs::path out = scratch / "out";
  run(out, {{"summary.json", "1"}, {"data.csv", "1"}, {"truth.csv", "1"}});
  run(out, {{"summary.json", "2"}, {"probes.csv", "2"}}, {out / "data.csv"});
  run(out, {{"summary.json", "3"}}, {out / "data.csv"});
  EXPECT_EQ(files_in(out), (Files{{"summary.json", "3"}, {"data.csv", "1"}, {"truth.csv", "1"}}));
  run(out, {{"summary.json", "4"}, {"data.csv", "4"}, {"truth.csv", "4"}});
  EXPECT_EQ(files_in(out), (Files{{"summary.json", "4"}, {"data.csv", "4"}, {"truth.csv", "4"}}));
}

TEST(OutputFolder, CompletesAPublicationThatWasCutShort) {
  const Scratch scratch;
  const fs::path out = scratch / "out";
  run(out, {{"summary.json", "1"}, {"old.csv", "1"}});
  scratch.write("out/log", "in the way of a folder");
  const Files second{{"summary.json", "2"}, {"new.csv", "2"}, {"log/probes.csv", "2"}};
  EXPECT_THROW(run(out, second), ComputeError);
  EXPECT_FALSE(files_in(out).contains("summary.json"));
  on_root(world(), [&] { fs::remove(out / "log"); });
  { const OutputFolder output(world(), out); }
  EXPECT_EQ(files_in(out), second);
}

TEST(OutputFolder, RefusesAFolderThatCannotBeMade) {
  const Scratch scratch;
  const fs::path file = scratch.write("file", "x");
  for (const fs::path& folder : {file, file / "out"}) {
    EXPECT_THAT([&] { OutputFolder(world(), folder); },
                fails_with<InputError>("-out: cannot write"));
  }
}

}  // namespace
}  // namespace backcast::test
