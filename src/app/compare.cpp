#include "backcast/infer/compare.hpp"

#include "backcast/petsc/ledger.hpp"
#include "backcast/storage/table_writer.hpp"
#include "case.hpp"
#include "pages.hpp"

namespace backcast {
namespace {

void write_comparison(Run& run, const Comparison& comparison) {
  std::vector<std::string> header{"rank", "tau", "delta"};
  std::vector<const Vector*> columns{&comparison.tau, &comparison.delta};
  const auto add = [&](std::string_view measure, Vector Score::*member,
                       std::initializer_list<Method> methods) {
    for (const Method method : methods) {
      header.push_back(fmt::format("{}_{}", measure, name_of(method)));
      columns.push_back(&(comparison.scores.at(method).*member));
    }
  };
  using enum Method;
  add("forstner", &Score::forstner, {olru, btq, bth});
  add("risk", &Score::risk, {olr, olru, btq, bth});
  add("forstner", &Score::forstner, {tlbt, pdbt});
  add("risk", &Score::risk, {tlbt, pdbt});
  write_table(run.comm, run.output().stage("compare.csv"), header, [&](TableWriter& table) {
    for (Index i = 0; i < comparison.tau.size(); ++i) {
      table.cell(i + 1);
      for (const Vector* column : columns) table.cell((*column)[i]);
      table.end_row();
    }
  });
}

}  // namespace

void run_compare(Run& run) {
  const CaseOptions description(run.options, ReadingOptions::Need::times, false);
  Settings settings = read_settings(run.options);
  const Index rank = settings.rank.emplace(run.options.integer("-rank", 1));
  run.start({"compare.csv"});

  const Case given = description.build(run.comm, settings.propagator);
  const Comparison comparison = compare(given.problem(), settings);
  write_comparison(run, comparison);
  show_comparison(run, comparison);

  run.count_unknowns(given.model.system.a);
  run.summary["rank"] = rank;
  run.summary["propagator"] = name_of(comparison.propagator);
  run.summary["error_estimates"] = {{"mean", comparison.errors.mean},
                                    {"std", comparison.errors.std}};
  run.summary["gramian_gap"] = comparison.gramian_gap.value_or(NAN);
  run.say("Against the exact posterior, at rank {}:", rank);
  for (const auto& [method, score] : comparison.scores) {
    if (!score.obstacle.empty()) {
      run.summary["inapplicable"][name_of(method)] = score.obstacle;
      note(fmt::format("{} does not apply: {}.", name_of(method), score.obstacle));
    } else if (std::isnan(score.risk[rank - 1])) {
      run.say("  {:5} has no model of this rank that stands clear of rounding and overflow",
              name_of(method));
    } else {
      run.say("  {:5} Foerstner distance {:9.3g}, Bayes risk {:9.3g}", name_of(method),
              score.forstner[rank - 1], score.risk[rank - 1]);
    }
  }
  if (comparison.gramian_gap) {
    run.say(
        "The readings' Fisher information H differs from the Gramian Q by |dt H - Q| / |Q| = "
        "{:.6g}, in the Frobenius norm.",
        *comparison.gramian_gap);
  } else {
    note("|dt H - Q| / |Q| needs a stable system, and every sensor read at evenly spaced times.");
  }
}

}  // namespace backcast
