#include "answer.hpp"

#include "analysis_output.hpp"
#include "backcast/model/log_file.hpp"
#include "backcast/petsc/ledger.hpp"
#include "backcast/storage/table_writer.hpp"
#include "checks_output.hpp"

namespace backcast {
namespace {

constexpr std::size_t probes_on_console = 8;

std::vector<NodalField> posterior_fields(MPI_Comm comm, const Outlets& outlets,
                                         const Estimate& estimate,
                                         nlohmann::ordered_json& summary) {
  const Update& update = estimate.update;
  std::vector<NodalField> fields;
  if (outlets.nodes) {
    Marginals nodes = outlets.nodes(update);
    summary["error_estimates"]["std_at_nodes"] =
        summary["error_estimates"]["std"].get<double>() + max_over(comm, nodes.accuracy);
    fields.push_back({"mean", std::move(nodes.mean)});
    fields.push_back({"std", std::move(nodes.std)});
    fields.push_back({"prior_std", std::move(nodes.prior_std)});
    if (nodes.std_error) fields.push_back({"std_error", std::move(*nodes.std_error)});
  } else {
    fields.push_back({"mean", outlets.node_mean(update.mean)});
  }
  if (estimate.robust) fields.push_back({"map", outlets.node_mean(estimate.robust->map)});
  if (outlets.add_samples) outlets.add_samples(estimate, fields);
  return fields;
}

void write_probes(Run& run, const std::string& folder, const Outlets& outlets,
                  const Estimate& estimate, const Marginals& probes) {
  const std::vector<std::string>& names = outlets.probe_names;
  if (names.empty()) return;
  std::vector<std::string> header{"name", "mean", "std"};
  Vector map;
  if (estimate.robust) {
    header.emplace_back("map");
    map = probes.mean + outlets.probe_change(estimate.robust->map - estimate.update.mean);
  }
  write_table(run.comm, run.output().stage(folder + "probes.csv"), header, [&](TableWriter& table) {
    for (Index i = 0; i < probes.mean.size(); ++i) {
      if (estimate.robust) {
        table.row(names[i], probes.mean[i], probes.std[i], map[i]);
      } else {
        table.row(names[i], probes.mean[i], probes.std[i]);
      }
    }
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
                  const Likelihood& likelihood, const Analysis& analysis,
                  const Settings& settings) {
  summary["readings"] = observations.readings().count();
  describe_analysis(run, summary, folder, analysis, settings);
  const Estimate estimate =
      likelihood.estimate(run.comm, analysis, observations, outlets.at_rest, settings.tolerance);
  if (estimate.robust) describe_chains(run, summary, folder, *estimate.robust);
  // The probes come first, as the variance at the nodes frees the factor that they need.
  const Marginals probes =
      outlets.probe_names.empty() ? Marginals() : outlets.probes(estimate.update);
  require_accurate(probes, settings.tolerance);
  const std::vector<NodalField> fields = posterior_fields(run.comm, outlets, estimate, summary);
  files.write(run, folder + "posterior", outlets.mesh, fields);
  if (folder.empty()) show_posterior(run, outlets.mesh, outlets.markers, fields);
  write_probes(run, folder, outlets, estimate, probes);
  if (outlets.forecast) outlets.forecast(outlets, estimate.update);
  write_residuals(run, folder, outlets, observations, estimate.residuals);
  describe_checks(run, summary, folder, estimate.checks, outlets.sensor_names);
  if (likelihood.fit) {
    describe_fit(run, summary, folder, outlets.fit(analysis.solution, observations),
                 observations.noise());
  }
  if (!folder.empty()) return;
  show_fit(run, outlets.sensor_names, observations, estimate.residuals, estimate.checks.suspects);
  show_checks(run, outlets.sensor_names, estimate.checks);
  show_spectrum(run, analysis);
}

}  // namespace backcast
