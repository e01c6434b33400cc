#include <fmt/ranges.h>
#include "backcast/infer/design.hpp"
#include "backcast/petsc/ledger.hpp"
#include "case.hpp"
#include "pages.hpp"

namespace backcast {
namespace {

Axis rank_axis() { return {.label = "rank", .whole = true}; }

Series by_rank(std::string name, const Vector& values, Style style, int colour) {
  return {std::move(name), counting(values.size()), values_of(values), style, colour};
}

// The optimal methods are drawn last and dashed, as the others often coincide with them.
Plot score_plot(const Comparison& comparison, Vector Score::*measure, std::string title) {
  Plot plot{std::move(title), rank_axis(), {.logarithmic = true}};
  for (auto entry = comparison.scores.rbegin(); entry != comparison.scores.rend(); ++entry) {
    const auto& [method, score] = *entry;
    if (!score.obstacle.empty() || (method == Method::olr && measure == &Score::forstner)) continue;
    const int number = static_cast<int>(method);
    const Vector shown = (score.*measure).unaryExpr([](double v) { return v < 1e-16 ? NAN : v; });
    const bool optimal = !reduces_dynamics(method);
    plot.series.push_back(
        by_rank(std::string(name_of(method)), shown, optimal ? Style::dashed : Style::line,
                optimal ? (number == 0 ? Series::black : Series::grey) : number - 2));
  }
  return plot;
}

// The first rank at which the mean is expected within one posterior standard deviation.
std::optional<Index> sufficient_rank(const Score& score) {
  for (Index i = 0; i < score.risk.size(); ++i) {
    if (score.risk[i] <= 1) return i + 1;
  }
  return std::nullopt;
}

}  // namespace

void show_spectrum(Run& run, const Analysis& analysis) {
  const Reduction& reduction = analysis.reduction;
  const Vector& all = reduction.balancing.hankel.values;
  const Index kept = std::min(reduction.rank, all.size());
  const Index shown = std::min(all.size(), kept + kept / 4 + 5);
  run.page.fact(std::to_string(count_above(analysis.solution.signal.values, 1)),
                "informed directions");
  run.page.fact(std::to_string(reduction.rank),
                fmt::format("rank of {}", name_of(reduction.method)));
  const double error =
      analysis.errors().worst() + run.summary["error_estimates"].value("sampling", 0.0);
  run.page.fact(fmt::format("{:.2g}", error), "standard deviations of numerical error");
  if (!run.summary.value("tolerance_met", true)) {
    run.page.conclude(fmt::format(
        "This run misses -tol: the estimate may be off by {:.2g} standard deviations.", error));
  }

  const bool gramian = reduces_dynamics(reduction.method);
  Plot plot{gramian ? "Hankel values" : "Signal against noise, by direction",
            rank_axis(),
            {gramian ? "value" : "\u03c4", true},
            {by_rank("kept", all.head(kept), Style::dots, 0)}};
  if (shown > kept) {
    plot.series.push_back({"left out", counting(shown - kept, static_cast<double>(kept + 1)),
                           values_of(all.segment(kept, shown - kept)), Style::dots, Series::grey});
  }
  if (!gramian) {
    plot.series.push_back(
        {"signal equals noise", {1, static_cast<double>(shown)}, {1, 1}, Style::dashed, 1});
  }
  run.page.section("The spectrum",
                   gramian
                       ? "Each value is the weight of one state of the balanced model. The "
                         "faster they fall, the smaller the model can be."
                       : "Each dot is a pattern of the initial state. Above 1 the readings tell "
                         "more about it than the prior does, and far below 1 they tell nothing.");
  run.page.figures({figure(plot)});
}

void show_reduction(Run& run, const Case& given, const Analysis& analysis) {
  const Phase phase("report");
  const Solution& solution = analysis.solution;
  run.page.conclude(fmt::format(
      "These sensors can tell {} independent patterns of the initial state from their noise.",
      count_above(solution.signal.values, 1)));
  show_spectrum(run, analysis);

  const Posterior& posterior = solution.posterior;
  const Index count = std::min<Index>(posterior.directions.cols(), 4);
  const Block patterns = given.model.spread_rows(
      solution.projection.lift.combine(posterior.directions.leftCols(count)));
  std::vector<NodalField> states;
  for (Index j = 0; j < count; ++j) {
    states.push_back({fmt::format("Direction {}, \u03c4 = {:.4g}", j + 1, posterior.values[j]),
                      patterns.col(j)});
  }
  show_states(run, "The best seen patterns",
              "Each is scaled to one standard deviation of the prior.", given.model.nodal_mesh(),
              markers_of(given.model.sensors.sites), states);
}

void show_comparison(Run& run, const Comparison& comparison) {
  const Index rank = comparison.tau.size();
  const auto number = [](double value) {
    return std::isnan(value) ? "\u2013" : fmt::format("{:.3g}", value);
  };
  std::vector<std::vector<std::string>> rows;
  std::vector<std::string> sufficient;
  for (const auto& [method, score] : comparison.scores) {
    if (!score.obstacle.empty()) continue;
    rows.push_back({std::string(name_of(method)), number(score.forstner[rank - 1]),
                    number(score.risk[rank - 1])});
    if (const std::optional<Index> needed = sufficient_rank(score)) {
      sufficient.push_back(fmt::format("{} with {}", *needed, name_of(method)));
    }
  }
  run.page.conclude(
      sufficient.empty()
          ? fmt::format("Up to rank {}, no method brings the mean within one posterior standard "
                        "deviation of the exact one. Raise -rank.",
                        rank)
          : fmt::format("To bring the mean within one posterior standard deviation of the exact "
                        "one takes rank {}.",
                        fmt::join(sufficient, ", ")));
  run.page.section("Error against rank",
                   "Lower is better. No method of the same rank can beat olru's covariance, and no "
                   "mean that is a map of that rank can beat olr's. A curve has a gap where the "
                   "method has no model that can be evaluated, or is exact to rounding.");
  run.page.figures(
      {figure(score_plot(comparison, &Score::forstner, "Covariance: F\u00f6rstner distance")),
       figure(score_plot(comparison, &Score::risk, "Mean: Bayes risk"))});
  run.page.table({fmt::format("at rank {}", rank), "F\u00f6rstner distance", "Bayes risk"}, rows);

  const auto relative = [](const Vector& values) -> Vector { return values / values[0]; };
  run.page.section(
      "The spectra",
      "Where the two agree, the Gramian over all time stands in well for the readings.");
  run.page.figures({figure(
      Plot{"Relative to the first",
           rank_axis(),
           {.logarithmic = true},
           {by_rank("\u03b4, of the Gramian", relative(comparison.delta), Style::rings, 1),
            by_rank("\u03c4, of the readings", relative(comparison.tau), Style::dots, 0)}})});
}

void show_design(Run& run, const std::vector<std::string>& names, std::span<const Site> sites,
                 std::span<const Placement> chosen) {
  Series gains{.x = counting(chosen.size()), .style = Style::dots};
  std::vector<std::vector<std::string>> rows;
  double total = 0;
  for (const auto& [i, gain] : chosen) {
    total += gains.y.emplace_back(gain);
    rows.push_back({names[i], fmt::format("{:.4g}", gain), fmt::format("{:.4g}", total)});
  }
  std::vector<std::string> figures{
      figure(Plot{"Gain per added sensor", {.label = "sensor", .whole = true}, {"nats"}, {gains}})};

  if (!sites.empty()) {
    Series all{.name = "candidates", .style = Style::dots, .colour = Series::grey};
    Series picked{.name = "chosen", .style = Style::rings, .colour = 1};
    const auto add = [](Series& series, const std::vector<double>& position) {
      if (position.empty()) return;
      series.x.push_back(position[0]);
      series.y.push_back(position.size() > 1 ? position[1] : 0);
    };
    for (const Site& site : sites) add(all, site.position);
    for (const auto& [i, gain] : chosen) add(picked, sites[i].position);
    figures.push_back(figure(Plot{"Positions", {"x"}, {"y"}, {all, picked}}));
  }
  run.page.section("The sensors",
                   "In the order of their choice. Each adds the most to those before it.");
  run.page.figures(figures);
  run.page.table({"sensor", "gain", "total"}, rows);
}

}  // namespace backcast
