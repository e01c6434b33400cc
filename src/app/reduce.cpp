#include "analysis_output.hpp"
#include "backcast/infer/model_file.hpp"
#include "backcast/petsc/ledger.hpp"
#include "backcast/reduce/balanced_model.hpp"
#include "backcast/storage/matrix_file.hpp"
#include "infer_saved.hpp"
#include "pages.hpp"

namespace backcast {
namespace {

constexpr Index most_matlab_entries = 4'000'000;  // of a basis; a larger one is in model.h5 only

void export_balanced_model(Run& run, Hdf5Writer& file, const Case& given,
                           const Analysis& analysis) {
  const Reduction& reduction = analysis.reduction;
  const BalancedModel model = balanced_model(given.model.system, analysis.solution.projection,
                                             reduction.method, reduction.balancing, reduction.rank);
  const Phase phase("output");
  std::vector<std::pair<std::string, Matrix>> variables{
      {"A", model.dynamics.a},
      {"B", model.b},
      {"C", model.dynamics.c},
      {"hankel", reduction.balancing.hankel.values}};
  for (const auto& [name, matrix] : variables) file.matrix("reduced/" + name, matrix);
  for (const auto& [name, basis] : {std::pair{"W", &model.trial}, {"V", &model.test}}) {
    const Block rows = given.model.spread_rows(*basis);
    file.rows(std::string("reduced/") + name, rows);
    if (sum_over(run.comm, rows.size()) <= most_matlab_entries)
      variables.emplace_back(name, gather(run.comm, rows));
  }
  const std::filesystem::path path = run.output().stage("reduced.mat");
  on_root(run.comm, [&] { write_matlab(path, variables); });
}

}  // namespace

void run_reduce(Run& run) {
  const Settings settings = read_settings(run.options);
  // The Gramians over all time know nothing of the readings.
  const bool timeless =
      settings.rank && (settings.method == Method::btq || settings.method == Method::pdbt);
  const CaseOptions description(
      run.options, timeless ? ReadingOptions::Need::nothing : ReadingOptions::Need::times, false);
  const bool variance = run.options.choice("-variance") != "none";
  (void)run.options.choice("-noise_type");  // stored with the case, as the default for its logs
  run.start({"spectrum.csv", "model.h5", "reduced.mat"});

  const Case given = description.build(run.comm, settings.propagator);
  const Problem problem = given.problem();
  const Analysis analysis = analyse_for_reuse(problem, settings);
  run.count_unknowns(problem.system.a);
  run.say("Reduced {} unknowns seen by {} sensors.", global_rows(problem.system.a),
          problem.system.sensors.count());
  describe_analysis(run, run.summary, "", analysis, settings);
  describe_guarantees(run, given, analysis);
  show_reduction(run, given, analysis);

  Hdf5Writer file(run.comm, run.output().stage("model.h5"));
  write_model(file, make_reduced_model(problem, settings, analysis,
                                       {given.model.space.get(), variance, given.model.probes,
                                        given.model.probe_sites.names()}));
  if (reduces_dynamics(settings.method)) export_balanced_model(run, file, given, analysis);
  const Phase phase("output");
  store_case(run, file);
  file.close();
}

}  // namespace backcast
