#include "infer_saved.hpp"

#include <cstdlib>
#include <cstring>
#include <set>

#include "answer.hpp"
#include "backcast/infer/model_file.hpp"
#include "backcast/petsc/ledger.hpp"
#include "backcast/storage/matrix_file.hpp"
#include "log_options.hpp"
#include "option_table.hpp"

namespace backcast {
namespace {

// A subfolder for each of several logs, named after it.
std::vector<std::string> folders_for(Options& options,
                                     const std::vector<std::filesystem::path>& logs) {
  if (logs.size() == 1) return {""};
  std::vector<std::string> folders;
  for (const std::filesystem::path& log : logs) folders.push_back(log.stem().string() + "/");
  if (std::set(folders.begin(), folders.end()).size() < folders.size()) {
    throw options.invalid(
        "-data", "each log's results go in a folder of its name, so the names must differ");
  }
  return folders;
}

Outlets saved_outlets(const ReducedModel& model, bool variance) {
  Outlets outlets{.sensor_names = model.sensor_names,
                  .at_rest = model.at_rest,
                  .mesh = model.mesh,
                  .node_mean = [&](const Vector& z) -> Vector {
                    return model.nodes.prior_mean + model.nodes.lift.combine(z);
                  },
                  .probe_names = model.probe_names,
                  .probes = [&](const Update& update) { return model.probes.marginals(update); },
                  .probe_change = [&](const Vector& change) -> Vector {
                    return model.probes.lift.combine(change);
                  },
                  .fit =
                      [&](const Solution& solution, const Observations& observations) {
                        return fit_scales(Evidence(solution, observations),
                                          model.settings.tolerance);
                      }};
  if (variance && model.nodes.prior_variance) {
    outlets.nodes = [&](const Update& update) { return model.nodes.marginals(update); };
  } else if (variance) {
    note(
        "The model was reduced with -variance none, so there is no standard deviation at the "
        "nodes.");
  }
  return outlets;
}

bool describes_the_case(std::string_view name) {
  const std::array<std::string_view, 9> of_one_run{"-checkpoint", "-date_order", "-memory",
                                                   "-out",        "-data",       "-times",
                                                   "-start",      "-variance",   "-seed"};
  return find_option(name) != nullptr && std::ranges::find(of_one_run, name) == of_one_run.end();
}

// The value that reduce had becomes the default. The library writes a model without a case.
void inherit(Options& options, const Hdf5Reader& file, const std::string& name) {
  if (options.has(name) || !file.has("case/options")) return;
  const std::vector<std::string> settings = file.strings("case/options");
  for (std::size_t i = 0; i + 1 < settings.size(); i += 2) {
    if (settings[i] == name) options.supply(name, settings[i + 1]);
  }
}

}  // namespace

void infer_from_saved_model(Run& run) {
  const std::filesystem::path path = run.options.input("-model");
  const ReadingOptions readings(run.options, ReadingOptions::Need::data);
  const std::vector<std::string> folders = folders_for(run.options, readings.logs);
  const bool variance = run.options.choice("-variance") != "none";
  const Hdf5Reader file(run.comm, path);
  inherit(run.options, file, "-noise_type");
  Likelihood likelihood(run.options, 0);
  const bool on_mesh = file.has("mesh/points");
  const StateFiles files(run.options, on_mesh);
  run.start(
      {"spectrum.csv", "probes.csv", "residuals.csv", "suspects.csv", files.name("posterior")});

  const ReducedModel model = read_model(run.comm, path);
  const Outlets outlets = saved_outlets(model, variance);
  run.summary["unknowns"] = model.unknowns;
  run.say("Inferred {} unknowns from {} log{} with the saved model.", model.unknowns,
          folders.size(), folders.size() == 1 ? "" : "s");
  for (std::size_t i = 0; i < folders.size(); ++i) {
    const std::filesystem::path& log = readings.logs[i];
    const Observations observations(
        readings.read(run.comm, model.sensor_names,
                      on_mesh ? Matching::by_name : Matching::by_position, i),
        model.noise);
    const Analysis analysis = [&] {
      try {
        return analyse(run.comm, model, likelihood.to_analyse(observations));
      } catch (const InputError& error) {
        throw InputError("{}: {}", log.string(), error.what());
      }
    }();
    write_answer(run, folders.size() == 1 ? run.summary : run.summary["logs"][log.stem().string()],
                 folders[i], files, outlets, observations, likelihood, analysis, model.settings);
  }
  if (folders.size() > 1) show_logs(run);
}

bool needs_full_model(const Options& options) {
  return options.has("-samples") || options.has("-probes") || options.has("-forecast");
}

void store_case(Run& run, Hdf5Writer& file) {
  std::vector<std::string> settings;
  const std::vector<std::filesystem::path>& inputs = run.options.inputs();
  for (auto [name, value] : run.options.in_force()) {
    if (!describes_the_case(name)) continue;
    const std::filesystem::path input = file_of(value);
    if (std::ranges::any_of(inputs, [&](const auto& known) {
          return file_of(std::filesystem::absolute(known).lexically_normal()) == input;
        })) {
      // The words of a file begin with its length in bytes.
      std::vector<std::int64_t> words;
      on_root(run.comm, [&] {
        const std::string bytes =
            read_bytes(open_input(input).get(), std::filesystem::file_size(input));
        words.assign(2 + bytes.size() / 8, std::ssize(bytes));
        std::memcpy(&words[1], bytes.data(), bytes.size());
      });
      file.rows<std::int64_t>("case/" + name, words, 1);
      value = std::filesystem::path(value).filename();
    }
    settings.insert(settings.end(), {name, value});
  }
  file.strings("case/options", settings);
}

RestoredCase::RestoredCase(Run& run) {
  const std::filesystem::path path = run.options.input("-model");
  (void)read_model(run.comm, path, false);
  const Hdf5Reader file(run.comm, path);
  const std::vector<std::string> settings = file.strings("case/options");
  std::string folder = std::filesystem::temp_directory_path() / "backcast-XXXXXX";
  on_root(run.comm, [&] {
    if (mkdtemp(folder.data()) == nullptr)
      throw ComputeError("cannot create {}: {}", folder, std::strerror(errno));
    folder_ = folder;
  });
  broadcast_resizing(run.comm, folder);
  for (std::size_t i = 0; i + 1 < settings.size(); i += 2) {
    const std::string& name = settings[i];
    std::string value = settings[i + 1];
    if (!describes_the_case(name) || run.options.has(name)) continue;
    if (file.has("case/" + name)) {
      const Index count = file.shape("case/" + name).rows;
      const auto words = file.rows<std::int64_t>(
          "case/" + name, rank_of(run.comm) == 0 ? Share{0, count} : Share{count, 0});
      value = std::filesystem::path(folder) /
              (name.substr(1) + "-" + std::filesystem::path(value).filename().string());
      on_root(run.comm, [&] {
        if (words.empty() || words[0] < 0 || words[0] > 8 * (count - 1))
          throw InputError("{} is damaged", path.string());
        write_file(file_of(value), {reinterpret_cast<const char*>(words.data() + 1),
                                    static_cast<std::size_t>(words[0])});
      });
    }
    run.options.supply(name, value);
  }
}

RestoredCase::~RestoredCase() {
  std::error_code ignored;
  if (!folder_.empty()) std::filesystem::remove_all(folder_, ignored);
}

}  // namespace backcast
