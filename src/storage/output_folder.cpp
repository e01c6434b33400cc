#include "backcast/storage/output_folder.hpp"

#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <fstream>
#include <map>
#include <sstream>
#include <thread>

#include "backcast/petsc/error.hpp"
#include "backcast/petsc/ledger.hpp"

// Results are written to .backcast/staging. Renaming that to .backcast/ready commits them: from
// there on only renames remain, and the next run completes them if this one is killed.
namespace backcast {
namespace {

namespace fs = std::filesystem;

constexpr const char* hidden = ".backcast";
constexpr const char* summary = "summary.json";

// A file that a run has published.
struct Record {
  bool source = false;  // its run gave a later one an input, so it stays until it is written again
  std::uint64_t fingerprint = 0;
};
using Manifest = std::map<std::string, Record>;

// Tells a result from a file that the user has put in its place. Copying does not change it.
std::uint64_t fingerprint(const fs::path& path) {
  const File file(std::fopen(path.c_str(), "rb"));
  return file ? checksum(read_bytes(file.get(), 1 << 20)) + fs::file_size(path) : 0;
}

// The files of the folder that are still as the manifest in that place records them.
Manifest read_manifest(const fs::path& folder, const fs::path& place) {
  Manifest manifest;
  std::ifstream lines(place / "manifest");
  Record record;
  for (fs::path name; lines >> record.source >> record.fingerprint >> name;) {
    const bool inside = name.is_relative() && std::ranges::count(name, "..") == 0;
    if (inside && fs::is_regular_file(fs::symlink_status(folder / name)) &&
        fingerprint(folder / name) == record.fingerprint) {
      manifest[name] = record;
    }
  }
  return manifest;
}

void write_manifest(const fs::path& path, const Manifest& manifest) {
  std::ostringstream lines;
  for (const auto& [name, record] : manifest) {
    lines << record.source << ' ' << record.fingerprint << ' ' << fs::path(name) << '\n';
  }
  write_file(path, lines.str());
}

// Relative to the folder, with the summary last.
std::vector<fs::path> files_in(const fs::path& folder) {
  std::vector<fs::path> names;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
    if (entry.is_regular_file()) names.push_back(entry.path().lexically_relative(folder));
  }
  std::ranges::partition(names, [](const fs::path& name) { return name != summary; });
  return names;
}

bool is_among(const fs::path& file, const std::vector<fs::path>& files) {
  std::error_code missing;
  return std::ranges::any_of(
      files, [&](const fs::path& other) { return fs::equivalent(file, other, missing); });
}

bool is_taken(const fs::path& path) { return fs::exists(fs::symlink_status(path)); }

void set_aside(const fs::path& file) {
  fs::path backup;
  for (int n = 1; backup.empty() || is_taken(backup); ++n) {
    backup =
        fs::path(file).replace_extension(fmt::format("backup{}{}", n, file.extension().string()));
  }
  fs::rename(file, backup);
  note(fmt::format("{} was not a result of the last run, and is kept as {}", file.string(),
                   backup.filename().string()));
}

void move_file(const fs::path& from, const fs::path& to) {
  fs::create_directories(to.parent_path());
  fs::rename(from, to);
}

// Holds back a scheduler's or a user's request to stop.
class Uninterrupted {
 public:
  Uninterrupted() {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before_);
  }
  ~Uninterrupted() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }
  Uninterrupted(const Uninterrupted&) = delete;
  Uninterrupted& operator=(const Uninterrupted&) = delete;

 private:
  sigset_t before_{};
};

// Replaces the earlier results by the committed ones. It can be stopped anywhere and run again.
void swap_in(const fs::path& folder) {
  const fs::path ready = folder / hidden / "ready";
  const std::vector<fs::path> names = files_in(ready / "files");
  Manifest stale = read_manifest(folder, folder / hidden);
  for (const auto& [name, record] : read_manifest(folder, ready)) {
    if (record.source) stale.erase(name);
  }

  const Uninterrupted guard;
  if (fs::exists(ready / "manifest")) {
    // Deleting a large file takes time, so it is only moved here.
    if (stale.erase(summary) > 0) move_file(folder / summary, ready / "old" / summary);
    for (const auto& [name, record] : stale) {
      move_file(folder / name, ready / "old" / name);
      const fs::path subfolder = fs::path(name).parent_path();
      if (!subfolder.empty()) rmdir((folder / subfolder).c_str());  // once it is empty
    }
    fs::rename(ready / "manifest", folder / hidden / "manifest");
  }
  for (const fs::path& name : names) {
    if (is_taken(folder / name)) set_aside(folder / name);
    move_file(ready / "files" / name, folder / name);
  }
  fs::rename(ready, folder / hidden / "staging");
}

// A killed run's processes may take a moment to go. File systems without locks let everyone in.
bool acquire(std::FILE* lock) {
  for (int attempt = 0; attempt < 30; ++attempt) {
    if (flock(fileno(lock), LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK) return true;
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
  }
  return false;
}

}  // namespace

OutputFolder::OutputFolder(MPI_Comm comm, fs::path folder, std::vector<fs::path> inputs)
    : comm_(comm), folder_(std::move(folder)), inputs_(std::move(inputs)) {
  on_root(comm_, [&] {
    try {
      open();
    } catch (const fs::filesystem_error& error) {
      throw InputError("-out: cannot write to the folder {}: {}; choose another", folder_.string(),
                       error.code().message());
    }
  });
}

void OutputFolder::open() {
  const fs::path state = folder_ / hidden;
  created_ = fs::create_directories(folder_);
  fs::create_directory(state);
  lock_.reset(std::fopen((state / "lock").c_str(), "we"));
  if (!lock_ || access(folder_.c_str(), W_OK) != 0) {
    throw fs::filesystem_error("", std::error_code(errno, std::generic_category()));
  }
  if (!acquire(lock_.get())) {
    throw InputError("-out: another run is writing to {}; wait for it, or choose another folder",
                     folder_.string());
  }
  fs::remove_all(state / "staging");
  if (fs::exists(state / "ready")) swap_in(folder_);
  fs::remove_all(state / "staging");
  fs::create_directories(state / "staging" / "files");
  fs::create_directory(state / "checkpoints");
}

OutputFolder::~OutputFolder() {
  if (!lock_) return;
  const fs::path state = folder_ / hidden;
  std::error_code ignored;
  fs::remove_all(state / "staging", ignored);
  fs::remove(state / "lock", ignored);
  // Each of these goes only if it is empty.
  fs::remove(state / "checkpoints", ignored);
  fs::remove(state, ignored);
  if (created_) fs::remove(folder_, ignored);
}

void OutputFolder::refuse_overwriting_input(const fs::path& name) const {
  if (!is_among(folder_ / name, inputs_)) return;
  throw InputError("-out: the result {} would overwrite an input; choose another folder",
                   (folder_ / name).string());
}

void OutputFolder::expect(const std::vector<std::string>& names) const {
  on_root(comm_, [&] {
    for (const std::string& name : names) refuse_overwriting_input(name);
  });
}

fs::path OutputFolder::stage(const std::string& name) const {
  fs::path path = folder_ / hidden / "staging" / "files" / name;
  on_root(comm_, [&] {
    refuse_overwriting_input(name);
    fs::create_directories(path.parent_path());
  });
  return path;
}

fs::path OutputFolder::checkpoint(const std::string& name) const {
  return folder_ / hidden / "checkpoints" / name;
}

void OutputFolder::publish() {
  MPI_Barrier(comm_);
  on_root(comm_, [&] {
    const fs::path staging = folder_ / hidden / "staging";
    Manifest manifest = read_manifest(folder_, folder_ / hidden);
    const bool builds_on_earlier = std::ranges::any_of(manifest, [&](const auto& entry) {
      return !entry.second.source && is_among(folder_ / entry.first, inputs_);
    });
    std::erase_if(manifest,
                  [&](const auto& entry) { return !entry.second.source && !builds_on_earlier; });
    for (auto& [name, record] : manifest) record.source = true;
    for (const fs::path& name : files_in(staging / "files")) {
      refuse_overwriting_input(name);
      flush_to_disk(staging / "files" / name);
      manifest[name] = {.fingerprint = fingerprint(staging / "files" / name)};
    }
    write_manifest(staging / "manifest", manifest);
    fs::rename(staging, folder_ / hidden / "ready");
    swap_in(folder_);
    fs::remove_all(folder_ / hidden / "checkpoints");
  });
}

}  // namespace backcast
