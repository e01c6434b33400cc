#include "forecast.hpp"

#include "backcast/infer/forecast.hpp"
#include "backcast/model/log_file.hpp"
#include "backcast/petsc/ledger.hpp"
#include "backcast/report/plot.hpp"
#include "backcast/storage/table_writer.hpp"

namespace backcast {
namespace {

constexpr std::size_t most_times = 1000;
constexpr Index most_plots = 12;

void put_first(Forecast& forecast, const Marginals& initial) {
  forecast.mean = beside(initial.mean, forecast.mean);
  if (initial.std.size() < initial.mean.size()) return;
  const Vector exact = Vector::Zero(initial.std.size());
  if (forecast.std_error || initial.std_error) {
    forecast.std_error =
        beside(initial.std_error.value_or(exact), forecast.std_error.value_or(0 * forecast.std));
  }
  forecast.std = beside(initial.std, forecast.std);
}

std::vector<NodalField> fields_at(const Forecast& forecast, Index time, bool variance) {
  std::vector<NodalField> fields{{"mean", forecast.mean.col(time)}};
  if (variance) fields.push_back({"std", forecast.std.col(time)});
  if (forecast.std_error) fields.push_back({"std_error", forecast.std_error->col(time)});
  return fields;
}

void show_probes(Run& run, const std::vector<std::string>& names, std::span<const double> times,
                 const Forecast& forecast) {
  const std::vector<double> x(times.begin(), times.end());
  std::vector<std::string> figures;
  for (Index i = 0; i < std::min(most_plots, forecast.mean.rows()); ++i) {
    const Vector mean = forecast.mean.row(i);
    const Vector reach = 2 * forecast.std.row(i);
    const Series band{.x = x,
                      .y = values_of(mean - reach),
                      .style = Style::band,
                      .upper = values_of(mean + reach)};
    const Series line{
        .x = x, .y = values_of(mean), .style = x.size() > 1 ? Style::line : Style::dots};
    figures.push_back(
        figure({.title = names[i], .x = {"time"}, .series = {band, line}, .small = true}));
  }
  run.page.section("Forecast",
                   "The state at the probes: its mean, within two standard deviations.");
  run.page.figures(figures);
}

void write_later_probes(Run& run, const std::vector<std::string>& names,
                        std::span<const double> times, const Forecast& forecast) {
  write_table(run.comm, run.output().stage("forecast.csv"), {"time", "name", "mean", "std"},
              [&](TableWriter& table) {
                for (Index j = 0; j < std::ssize(times); ++j) {
                  for (Index i = 0; i < std::ssize(names); ++i)
                    table.row(times[j], names[i], forecast.mean(i, j), forecast.std(i, j));
                }
              });
  show_probes(run, names, times, forecast);
}

}  // namespace

std::vector<double> read_forecast_times(Options& options) {
  if (!options.has("-forecast")) return {};
  std::vector<double> times = parse_times(options.text("-forecast"), "-forecast");
  if (times.back() == 0) throw options.invalid("-forecast", "give a time after 0");
  if (times.size() > most_times) {
    throw options.invalid("-forecast",
                          fmt::format("that is {} times, and the limit is {}; take a longer step",
                                      times.size(), most_times));
  }
  return times;
}

void write_forecast(Run& run, const StateFiles& files, const Model& model, const Outlets& outlets,
                    const Problem& problem, const Projection& projection, const Update& update,
                    std::span<const double> times, double tolerance) {
  const Forecaster forecaster(problem, projection, update, tolerance);
  const bool from_zero = times.front() == 0;
  const std::span<const double> later = times.subspan(from_zero ? 1 : 0);
  nlohmann::ordered_json& errors = run.summary["error_estimates"];
  if (!outlets.probe_names.empty()) {
    Forecast probes = forecaster.at(model.probes, later);
    if (from_zero) put_first(probes, outlets.probes(update));
    errors["forecast_at_probes"] = probes.accuracy;
    write_later_probes(run, outlets.probe_names, times, probes);
  }

  const bool variance = outlets.nodes != nullptr;
  Forecast nodes =
      variance ? forecaster.everywhere(later) : Forecast{forecaster.mean_everywhere(later)};
  nodes.mean = model.state_rows(nodes.mean);
  if (variance) {
    nodes.std = model.spread_rows(nodes.std);
    if (nodes.std_error) nodes.std_error = model.spread_rows(*nodes.std_error);
    errors["forecast_at_nodes"] = nodes.accuracy;
  }
  if (from_zero)
    put_first(nodes, variance ? outlets.nodes(update) : Marginals{outlets.node_mean(update.mean)});
  files.write_series(run, "forecast", outlets.mesh, times,
                     [&](Index time) { return fields_at(nodes, time, variance); });
  run.say("Forecast the state at {} time{}, up to {:g}.", times.size(),
          times.size() == 1 ? "" : "s", times.back());
}

}  // namespace backcast
