#include <numeric>

#include "backcast/petsc/ledger.hpp"
#include "pages.hpp"

namespace backcast {
namespace {

constexpr std::size_t most_sensors = 18;
constexpr Index most_drawn = 5000;  // of one sensor's readings; suspects are drawn besides

struct Trace {
  std::vector<double> times;
  std::vector<double> readings;
  std::vector<double> curve;
  Series suspects{.style = Style::rings, .colour = 1};
};

// Calls visit(time, reading) for an even selection of each sensor's readings.
template <class Visit>
void for_each_drawn(const Readings& log, Index sensors, const Visit& visit) {
  std::vector<Index> counts(sensors);
  for (const auto sensor : log.sensor) ++counts[sensor];
  std::vector<Index> to_skip(sensors);
  for (std::size_t t = 0; t < log.times.size(); ++t) {
    for (Index r = log.starts[t]; r < log.starts[t + 1]; ++r) {
      if (to_skip[log.sensor[r]]-- > 0) continue;
      to_skip[log.sensor[r]] = (counts[log.sensor[r]] - 1) / most_drawn;
      visit(log.times[t], r);
    }
  }
}

// All sensors if they are few, and otherwise those furthest from their curves.
std::vector<Index> sensors_to_show(const Readings& log, const Noise& noise, const Vector& curve) {
  std::vector<double> worst(noise.std.size());
  for (Index r = 0; r < log.count(); ++r) {
    const Index sensor = log.sensor[r];
    worst[sensor] = std::max(worst[sensor], std::abs(log.values[r] - curve[r]) / noise.std[sensor]);
  }
  std::vector<Index> sensors(worst.size());
  std::iota(sensors.begin(), sensors.end(), 0);
  std::ranges::stable_sort(sensors, std::greater(), [&](Index sensor) { return worst[sensor]; });
  sensors.resize(std::min(sensors.size(), most_sensors));
  std::ranges::sort(sensors);
  return sensors;
}

std::string trace_figure(const std::string& name, const Trace& trace, double noise) {
  Series band{"", trace.times, trace.curve, Style::band, 0, trace.curve};
  for (double& value : band.y) value -= 2 * noise;
  for (double& value : band.upper) value += 2 * noise;
  return figure(Plot{.title = name,
                     .x = {"time"},
                     .series = {{"", trace.times, trace.readings, Style::dots, Series::grey},
                                band,
                                {"", trace.times, trace.curve},
                                trace.suspects},
                     .small = true});
}

// `curve` has a value per reading.
void show_traces(Run& run, const std::vector<std::string>& names, const Readings& log,
                 const Noise& noise, const Vector& curve, std::span<const Suspect> suspects) {
  std::map<Index, Trace> traces;
  for (const Index sensor : sensors_to_show(log, noise, curve)) traces[sensor];
  for_each_drawn(log, noise.std.size(), [&](double time, Index r) {
    const auto trace = traces.find(log.sensor[r]);
    if (trace == traces.end()) return;
    trace->second.times.push_back(time);
    trace->second.readings.push_back(log.values[r]);
    trace->second.curve.push_back(curve[r]);
  });
  for (const Suspect& suspect : suspects) {
    if (!traces.contains(suspect.sensor)) continue;
    traces[suspect.sensor].suspects.x.push_back(suspect.time);
    traces[suspect.sensor].suspects.y.push_back(log.values[suspect.reading]);
  }
  std::vector<std::string> figures;
  for (const auto& [sensor, trace] : traces) {
    if (!trace.times.empty())
      figures.push_back(trace_figure(names[sensor], trace, noise.std[sensor]));
  }
  if (traces.size() < names.size()) {
    run.page.paragraph(fmt::format("These are the {} of the {} sensors that stray furthest.",
                                   traces.size(), names.size()));
  }
  run.page.figures(figures);
}

// Every residual in units of its noise, where a trend or a jump shows that a trace would hide.
std::string residual_figure(const Observations& observations, const Vector& residuals,
                            std::span<const Suspect> suspects) {
  const Readings& log = observations.readings();
  Series all{.name = "readings", .style = Style::dots, .colour = Series::grey};
  const Vector& std = observations.noise().std;
  std::vector<bool> suspected(log.count());
  for (const Suspect& suspect : suspects) suspected[suspect.reading] = true;
  double edge = 2;
  for_each_drawn(log, std.size(), [&](double time, Index r) {
    if (suspected[r]) return;
    all.x.push_back(time);
    edge = std::max(edge, std::abs(all.y.emplace_back(residuals[r] / std[log.sensor[r]])));
  });
  // Spikes would flatten the rest, so they go just beyond it.
  Series flagged{.name = suspects.empty() ? "" : "suspect, drawn at the edge",
                 .style = Style::rings,
                 .colour = 1};
  for (const Suspect& suspect : suspects) {
    flagged.x.push_back(suspect.time);
    flagged.y.push_back(std::copysign(1.15 * edge, suspect.deviations));
  }
  const Series band{
      "twice the noise", {log.times.front(), log.times.back()}, {-2, -2}, Style::band, 0, {2, 2}};
  return figure(
      Plot{"Residuals of all sensors", {"time"}, {"residual / noise"}, {all, band, flagged}});
}

// The share of the residuals in each half a standard deviation, beside the normal law.
std::string histogram_figure(const Observations& observations, const Vector& residuals) {
  constexpr int bins = 21;
  constexpr double width = 0.5;
  const Readings& log = observations.readings();
  const Vector bins_per_unit = (width * observations.noise().std).cwiseInverse();
  const double share = 1 / (width * static_cast<double>(log.count()));
  std::vector<double> density(bins);
  for (Index r = 0; r < log.count(); ++r) {
    const double place = residuals[r] * bins_per_unit[log.sensor[r]] + bins / 2.0;
    density.at(static_cast<std::size_t>(std::clamp(place, 0.0, bins - 1.0))) += share;
  }
  Series bars{.name = "residuals, with any beyond 5 at the ends",
              .style = Style::band,
              .colour = Series::grey};
  for (int bin = 0; bin < bins; ++bin) {
    for (const double edge : {0.04, 0.96}) {
      bars.x.push_back((bin + edge - bins / 2.0) * width);
      bars.upper.push_back(density[bin]);
    }
  }
  bars.y.assign(bars.x.size(), 0);
  Series normal{.name = "Gaussian noise of the stated size",
                .x = values_of(Vector::LinSpaced(101, -5, 5))};
  for (const double x : normal.x) normal.y.push_back(std::exp(-x * x / 2) / std::sqrt(2 * M_PI));
  return figure(Plot{"Their distribution", {"residual / noise"}, {"density"}, {bars, normal}});
}

void count_readings(Run& run, const std::vector<std::string>& sensors, const Readings& log) {
  run.page.fact(std::to_string(log.count()), fmt::format("readings of {} sensor{}", sensors.size(),
                                                         sensors.size() == 1 ? "" : "s"));
}

}  // namespace

void show_fit(Run& run, const std::vector<std::string>& sensors, const Observations& observations,
              const Vector& residuals, std::span<const Suspect> suspects) {
  const Phase phase("report");
  if (rank_of(run.comm) != 0) return;
  count_readings(run, sensors, observations.readings());
  run.page.section("The fit to the readings",
                   "If the model and the noise level are right, the residuals show no pattern, and "
                   "about 95% of the readings lie in the band, which is twice the noise on either "
                   "side of the fit. Rings mark any suspect readings.");
  run.page.figures({residual_figure(observations, residuals, suspects),
                    histogram_figure(observations, residuals)});
  show_traces(run, sensors, observations.readings(), observations.noise(),
              observations.values() - residuals, suspects);
}

void show_logs(Run& run) {
  std::vector<std::vector<std::string>> rows;
  for (const auto& [name, log] : run.summary.at("logs").items()) {
    rows.push_back({name, log.at("readings").dump(), log.at("rank").dump(),
                    fmt::format("{:.1e}", log.at("error_estimates").at("mean").get<double>())});
  }
  run.page.section("The logs",
                   "Each has a folder of its name. Infer from one alone to see its maps.");
  run.page.table({"log", "readings", "rank", "numerical error of the mean"}, rows);
}

void show_simulated(Run& run, const std::vector<std::string>& sensors, const Readings& log,
                    const Noise& noise, const Vector& exact) {
  const Phase phase("report");
  if (rank_of(run.comm) != 0) return;
  count_readings(run, sensors, log);
  run.page.section("The readings",
                   "Dots are the readings, lines their values without noise, and bands twice the "
                   "noise on either side.");
  show_traces(run, sensors, log, noise, exact, {});
}

}  // namespace backcast
