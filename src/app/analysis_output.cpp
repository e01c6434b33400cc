#include "analysis_output.hpp"

#include "backcast/petsc/ledger.hpp"
#include "backcast/storage/table_writer.hpp"

namespace backcast {
namespace {

std::string_view what_the_tail_bounds(Method method) {
  switch (method) {
    case Method::btq:
      return "the L2 error of the whitened output per unit L2 input, in the forced system whose "
             "reachability Gramian is the prior; not the error of the posterior";
    case Method::pdbt:
      return "the L2 error of the whitened output per unit L2 input, in the system forced through "
             "a factor of the prior; not the error of the posterior";
    default:
      return "nothing, as this method has no such theorem; it only indicates the size of what was cut";
  }
}

}  // namespace

void describe_analysis(Run& run, nlohmann::ordered_json& summary, const std::string& folder,
                       const Analysis& analysis, const Settings& settings) {
  const Reduction& reduction = analysis.reduction;
  const Vector& values = reduction.balancing.hankel.values;
  const Index listed = std::min(values.size(), settings.rank.value_or(std::max(reduction.rank, count_above(values, 0.1))));
  write_table(run.comm, run.output().stage(folder + "spectrum.csv"), {"rank", "value"}, [&](TableWriter& table) {
    for (Index i = 0; i < listed; ++i) table.row(i + 1, values[i]);
  });

  const Errors errors = analysis.errors();
  const bool met = errors.worst() <= settings.tolerance;
  summary["method"] = name_of(reduction.method);
  summary["rank"] = reduction.rank;
  summary["propagator"] = name_of(analysis.propagator);
  summary["projection_size"] = analysis.solution.projection.size();
  summary["error_estimates"] = {{"mean", errors.mean},
                                {"std", errors.std},
                                {"spectrum", analysis.solution.spectrum_error},
                                {"propagation", analysis.solution.errors.worst()},
                                {"truncation", reduction.errors.worst()}};
  summary["tolerance_met"] = met;
  if (!folder.empty()) return;
  run.say("The readings inform {} directions more than the prior does; {} keeps {}, by the {} propagator.",
          count_above(analysis.solution.signal.values, 1), name_of(reduction.method), reduction.rank, name_of(analysis.propagator));
  run.say("Estimated error: {:.1e} standard deviations in the mean, {:.1e} of each standard deviation{}.",
          errors.mean, errors.std, met ? "" : fmt::format(", which is above -tol {:g}", settings.tolerance));
}

void describe_guarantees(Run& run, const Case& problem, const Analysis& analysis) {
  const Reduction& reduction = analysis.reduction;
  if (!reduces_dynamics(reduction.method)) return;
  const Vector& values = reduction.balancing.hankel.values;
  const Dynamics reduced = reduction.balancing.truncate(*analysis.solution.projection.dynamics, reduction.rank);
  const double bound = 2 * values.tail(values.size() - reduction.rank).sum();
  run.summary["reduced_model"] = {{"stable", reduced.is_stable()},
                                  {"rightmost_pole", reduced.abscissa()},
                                  {"tail_sum_bound", bound},
                                  {"tail_sum_bounds", what_the_tail_bounds(reduction.method)}};
  run.say("The reduced model is {} (rightmost pole {:.3g}). Twice the sum of the discarded Hankel values is {:.3g}, which bounds {}.",
          reduced.is_stable() ? "stable" : "not stable", reduced.abscissa(), bound, what_the_tail_bounds(reduction.method));
  (void)problem;
}

}  // namespace backcast
