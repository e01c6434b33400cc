#include "answer.hpp"

#include "analysis_output.hpp"
#include "backcast/model/log_file.hpp"
#include "backcast/petsc/ledger.hpp"
#include "backcast/storage/table_writer.hpp"

namespace backcast {
namespace {

constexpr std::size_t probes_on_console = 8;

std::vector<NodalField> posterior_fields(const Outlets& outlets, const Update& update,
                                         nlohmann::ordered_json& summary) {
  std::vector<NodalField> fields;
  if (outlets.nodes) {
    Marginals nodes = outlets.nodes(update);
    summary["error_estimates"]["std_at_nodes"] =
        summary["error_estimates"]["std"].get<double>() + nodes.accuracy;
    fields.push_back({"mean", std::move(nodes.mean)});
    fields.push_back({"std", std::move(nodes.std)});
    fields.push_back({"prior_std", std::move(nodes.prior_std)});
    if (nodes.std_error) fields.push_back({"std_error", std::move(*nodes.std_error)});
  } else {
    fields.push_back({"mean", outlets.node_mean(update.mean)});
  }
  if (outlets.add_samples) outlets.add_samples(update, fields);
  return fields;
}

void write_probes(Run& run, const std::string& folder, const Outlets& outlets,
                  const Update& update) {
  const std::vector<std::string>& names = outlets.probe_names;
  if (names.empty()) return;
  const Marginals probes = outlets.probes(update);
  write_table(run.comm, run.output().stage(folder + "probes.csv"), {"name", "mean", "std"},
              [&](TableWriter& table) {
                for (Index i = 0; i < probes.mean.size(); ++i)
                  table.row(names[i], probes.mean[i], probes.std[i]);
              });
  if (!folder.empty()) return;
  show_probes(run, names, probes);
  if (names.size() > probes_on_console) return;
  for (Index i = 0; i < probes.mean.size(); ++i) {
    run.say("  {}: {:.5g} +- {:.2g} (prior +- {:.2g})", names[i], probes.mean[i], probes.std[i],
            probes.prior_std[i]);
  }
}

void write_residuals(Run& run, const std::string& folder, const Outlets& outlets,
                     const Observations& observations, const Vector& residuals) {
  const Phase phase("output");
  Readings log = observations.readings();
  log.values.assign(residuals.begin(), residuals.end());
  write_log(run.comm, run.output().stage(folder + "residuals.csv"), log, outlets.sensor_names);
}

}  // namespace

void write_answer(Run& run, nlohmann::ordered_json& summary, const std::string& folder,
                  const StateFiles& files, const Outlets& outlets, const Observations& observations,
                  const Analysis& analysis, const Settings& settings) {
  summary["readings"] = observations.readings().count();
  describe_analysis(run, summary, folder, analysis, settings);
  const Update update = Update::of(analysis.reduction.posterior, 0.01 * settings.tolerance);
  const std::vector<NodalField> fields = posterior_fields(outlets, update, summary);
  files.write(run, folder + "posterior", outlets.mesh, fields);
  if (folder.empty()) show_posterior(run, outlets.mesh, outlets.markers, fields);
  write_probes(run, folder, outlets, update);
  const Vector residuals = observations.values() - observations.per_reading(outlets.at_rest) -
                           analysis.solution.projection.predict(observations, update.mean);
  write_residuals(run, folder, outlets, observations, residuals);
  if (!folder.empty()) return;
  show_fit(run, outlets.sensor_names, observations, residuals, {});
  show_spectrum(run, analysis);
}

}  // namespace backcast
