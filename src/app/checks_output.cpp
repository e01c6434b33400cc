#include "checks_output.hpp"

#include "backcast/petsc/ledger.hpp"
#include "backcast/storage/table_writer.hpp"

namespace backcast {
namespace {

constexpr std::size_t suspects_on_page = 10;

std::string_view name_of(Verdict verdict) {
  constexpr std::array names{"fits", "too large", "too small", "untested"};
  return names[static_cast<std::size_t>(verdict)];
}

nlohmann::ordered_json json_of(const Scatter& scatter) {
  const bool tested = scatter.verdict != Verdict::untested;
  return {{"verdict", name_of(scatter.verdict)},
          {"ratio", tested ? scatter.ratio : NAN},
          {"p_value", tested ? scatter.p_value : NAN},
          {"degrees_of_freedom", scatter.freedom}};
}

}  // namespace

void describe_checks(Run& run, nlohmann::ordered_json& summary, const std::string& folder,
                     const Checks& checks, const std::vector<std::string>& sensor_names) {
  write_table(run.comm, run.output().stage(folder + "suspects.csv"),
              {"sensor", "time", "residual", "deviations"}, [&](TableWriter& table) {
                for (const Suspect& suspect : checks.suspects)
                  table.row(sensor_names[suspect.sensor], suspect.time, suspect.residual,
                            suspect.deviations);
              });
  const std::vector<Finding> findings = checks.findings(sensor_names);
  nlohmann::ordered_json told = {{"passed", checks.passed()}, {"findings", {}}};
  for (const auto& [text, warns] : findings) {
    told["findings"].push_back(text);
    if (warns) note(folder.empty() ? text : fmt::format("In {}: {}", folder, text));
    if (!warns && folder.empty()) run.say("{}", text);
  }
  told["residuals"] = json_of(checks.overall);
  for (std::size_t i = 0; i < sensor_names.size(); ++i)
    told["sensors"][sensor_names[i]] = json_of(checks.sensors[i]);
  told["prior"] = json_of(checks.prior);
  told["suspects"] = checks.suspects.size();
  told["degrees_of_freedom_for_signal"] = checks.signal_freedom;
  told["information_gain"] = checks.information_gain;
  if (checks.log_evidence) told["log_evidence"] = *checks.log_evidence;
  summary["checks"] = std::move(told);
  if (!folder.empty()) return;
  run.say("Degrees of freedom for signal: {:.1f}. Information gain: {:.1f} nats.{}",
          checks.signal_freedom, checks.information_gain,
          checks.log_evidence ? fmt::format(" Log evidence: {:.1f}.", *checks.log_evidence) : "");
}

void show_checks(Run& run, const std::vector<std::string>& names, const Checks& checks) {
  Page& page = run.page;
  if (!checks.passed()) {
    page.conclude(
        "Do not rely on this yet: the readings fail a check, as the notes below explain.");
  } else if (checks.overall.verdict == Verdict::fits) {
    page.conclude(checks.suspects.empty()
                      ? "The model fits the readings."
                      : "The model fits the readings, apart from some spikes that it withstands.");
  }
  page.section("Checks",
               "Each sensor's residuals against its stated noise. The ratio is about 1 when the "
               "model and the noise level are right.");
  std::vector<std::vector<std::string>> rows;
  for (std::size_t i = 0; i < names.size(); ++i) {
    const Scatter& sensor = checks.sensors[i];
    rows.push_back({names[i], std::to_string(sensor.readings),
                    sensor.verdict == Verdict::untested ? "" : fmt::format("{:.2f}", sensor.ratio),
                    std::string(name_of(sensor.verdict))});
  }
  std::ranges::stable_partition(rows, [](const auto& row) { return row.back() != "fits"; });
  page.table({"sensor", "readings", "ratio", "verdict"}, rows);
  if (checks.suspects.empty()) return;
  rows.clear();
  for (const Suspect& suspect : checks.suspects) {
    if (rows.size() == suspects_on_page) break;
    rows.push_back({names[suspect.sensor], fmt::format("{:g}", suspect.time),
                    fmt::format("{:.3g}", suspect.residual),
                    fmt::format("{:.3g}", suspect.deviations)});
  }
  page.paragraph("The worst of the suspect readings, all of which are in suspects.csv:");
  page.table({"sensor", "time", "residual", "standard deviations"}, rows);
}

void describe_chains(Run& run, nlohmann::ordered_json& summary, const std::string& folder,
                     const RobustPosterior& posterior) {
  const auto [r_hat, samples] = posterior.chains.mixing;
  summary["error_estimates"]["sampling"] = 1 / std::sqrt(samples);
  summary["error_estimates"]["duality_gap"] = posterior.duality_gap;
  summary["sampler"] = {{"chains", gibbs_chains},
                        {"sweeps", posterior.chains.sweeps},
                        {"effective_samples", samples},
                        {"r_hat", r_hat}};
  if (!folder.empty() || posterior.chains.sweeps == 0) return;
  run.say(
      "Sampling adds about {:.1g} standard deviations of error ({:.0f} effective samples, R-hat "
      "{:.3f}). The MAP's duality gap is {:.1e}.",
      1 / std::sqrt(samples), samples, r_hat, posterior.duality_gap);
}

void describe_fit(Run& run, nlohmann::ordered_json& summary, const std::string& folder,
                  const FittedScales& fitted, const Noise& noise) {
  const Scales& scales = fitted.scales;
  const Vector std = scales.noise * noise.std;
  nlohmann::ordered_json fit = {{"noise_factor", scales.noise},
                                {"prior_factor", scales.prior},
                                {"log_evidence", fitted.log_evidence},
                                {"noise_std", std::vector(std.begin(), std.end())}};
  std::string advice;
  if (std.isConstant(std[0], 0)) {
    fit["noise_std"] = std[0];
    if (noise.correlation.size() == 0) advice = fmt::format(" -noise_std {:.3g}", std[0]);
  }
  for (const std::string name : {"-prior_scale", "-prior_std"}) {
    if (!run.options.in_force().contains(name) || scales.prior == 0) continue;
    const double value = scales.prior * run.options.number(name);
    fit[name.substr(1)] = value;
    advice += fmt::format(" {} {:.3g}", name, value);
  }
  summary["fit"] = std::move(fit);
  if (!folder.empty()) return;
  run.say(
      "The log evidence is greatest, {:.1f}, with {:.3g} times the stated noise and {:.3g} times "
      "the prior's scale. The results keep the stated values{}.",
      fitted.log_evidence, scales.noise, scales.prior,
      advice.empty() ? "" : "; to use the fitted ones, run again with" + advice);
}

}  // namespace backcast
