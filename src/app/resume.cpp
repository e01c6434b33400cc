#include "resume.hpp"

#include "backcast/petsc/ledger.hpp"
#include "backcast/storage/matrix_file.hpp"

namespace backcast {
namespace {

namespace fs = std::filesystem;

// A run that missed its accuracy is told to change the last two, and keeps its work.
bool may_change(std::string_view name) {
  const std::array<std::string_view, 5> names{"-out", "-memory", "-checkpoint", "-tol",
                                              "-max_sweeps"};
  return std::ranges::find(names, name) != names.end() || name.starts_with("-log_");
}

// An input is known by its content, so the case may move.
std::string value_or_content(const std::string& value, const std::vector<fs::path>& inputs) {
  const fs::path path = file_of(value);
  std::error_code missing;
  const auto is_it = [&](const fs::path& input) { return fs::equivalent(input, path, missing); };
  if (std::ranges::none_of(inputs, is_it)) return value;
  const File file = open_input(path);
  Digest digest;
  for (std::string piece; !(piece = read_bytes(file.get(), 1 << 20)).empty();) digest.add(piece);
  return fmt::format("a file of checksum {:016x}{}", digest.value(),
                     value.substr(path.string().size()));
}

}  // namespace

std::unique_ptr<Checkpoint> open_checkpoint(Run& run, std::string_view command,
                                            std::string_view when) {
  if (when == "never") return nullptr;
  const auto identity = [&run, command, options = run.options.in_force()] {
    Checkpoint::Identity result{{"the command", std::string(command)},
                                {"the number of ranks", std::to_string(size_of(run.comm))},
                                {"the version", BACKCAST_VERSION}};
    for (const auto& [name, value] : options) {
      if (!may_change(name)) result[name] = value_or_content(value, run.options.inputs());
    }
    return result;
  };
  const Checkpoint::Policy always{.grace_seconds = 0, .least_seconds = 0, .time_share = INFINITY};
  return std::make_unique<Checkpoint>(run.comm, run.output().checkpoint(""), identity,
                                      when == "always" ? always : Checkpoint::Policy{});
}

void describe_checkpoint(Run& run, const Checkpoint::Tally& tally) {
  run.summary["checkpoint"] = {{"saved", tally.saved},
                               {"restored", tally.restored},
                               {"bytes", tally.bytes},
                               {"seconds", tally.seconds}};
  if (tally.restored > 0) {
    note(fmt::format("The run resumed from a checkpoint, which held {} of its stages.",
                     tally.restored));
  }
}

}  // namespace backcast
