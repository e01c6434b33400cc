#include "backcast/infer/design.hpp"

#include "backcast/storage/table_writer.hpp"
#include "case.hpp"
#include "pages.hpp"

namespace backcast {
namespace {

constexpr std::size_t sensors_on_console = 20;

// The chosen rows of the candidates' file, with the columns that any of them fills.
void write_sensors(Run& run, const Model& model, const std::vector<Placement>& chosen) {
  const SiteTable& all = model.sensors;
  std::size_t axes = 0;
  bool std = false;
  bool radius = false;
  bool region = false;
  for (std::size_t i = 0; i < all.sites.size(); ++i) {
    axes = std::max(axes, all.sites[i].position.size());
    std |= all.std[i].has_value();
    radius |= all.sites[i].radius > 0;
    region |= !all.sites[i].region.empty();
  }
  std::vector<std::string> header{"name", "x", "y", "z"};
  header.resize(1 + axes);
  for (const auto& [title, wanted] :
       {std::pair{"std", std}, {"radius", radius}, {"region", region}, {"gain", true}}) {
    if (wanted) header.emplace_back(title);
  }
  write_table(run.comm, run.output().stage("sensors.csv"), header, [&](TableWriter& table) {
    for (const auto& [i, gain] : chosen) {
      table.cell(model.system.sensor_names[i]);
      for (std::size_t axis = 0; axis < axes; ++axis)
        table.cell(all.sites[i].position.empty() ? NAN : all.sites[i].position[axis]);
      if (std) table.cell(all.std[i]);
      if (radius) table.cell(all.sites[i].radius);
      if (region) table.cell(all.sites[i].region);
      table.row(gain);
    }
  });
}

void describe(Run& run, const std::vector<std::string>& names, const std::vector<Placement>& chosen,
              double gain_of_all) {
  double total = 0;
  for (const auto& [i, gain] : chosen) total += gain;
  run.summary["candidates"] = names.size();
  run.summary["information_gain"] = total;
  run.summary["information_gain_of_all"] = gain_of_all;
  run.say(
      "Chose {} of {} candidates, with an expected information gain of {:.4g} nats; all of them "
      "together would give {:.4g}.",
      chosen.size(), names.size(), total, gain_of_all);
  if (chosen.size() > sensors_on_console) return;
  for (const auto& [i, gain] : chosen) run.say("  {}: +{:.4g}", names[i], gain);
}

}  // namespace

void run_design(Run& run) {
  Options& options = run.options;
  const CaseOptions description(options, ReadingOptions::Need::times, false, "-candidates");
  const Settings settings = read_settings(options);
  const Index count = options.integer("-count", 1);
  run.start({"sensors.csv"});

  const Case given = description.build(run.comm, settings.propagator);
  const Design design = place_sensors(given.problem(), settings, count);
  run.count_unknowns(given.model.system.a);
  run.summary["rank"] = design.rank;
  run.summary["propagator"] = name_of(design.propagator);
  run.summary["error_estimates"] = {{"spectrum", design.spectrum_error}};
  write_sensors(run, given.model, design.chosen);
  describe(run, given.model.system.sensor_names, design.chosen, design.gain_of_all);
  show_design(run, given.model.system.sensor_names, given.model.sensors.sites, design.chosen);
}

}  // namespace backcast
