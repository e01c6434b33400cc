#include "analysis_output.hpp"

#include "backcast/model/compatibility.hpp"
#include "backcast/petsc/ledger.hpp"
#include "backcast/storage/table_writer.hpp"

namespace backcast {
namespace {

// Whether the prior is a reachability Gramian, on which the theory of btq rests.
bool check_prior(Run& run, const Case& given) {
  const Compatibility check =
      given.prior.compatible ? Compatibility()
                             : check_compatibility(given.model.system, *given.prior.covariance);
  run.summary["prior_compatibility"] = {{"compatible", check.compatible()},
                                        {"violation", check.violation}};
  if (!check.compatible()) {
    note(fmt::format(
        "The prior is not compatible with the dynamics (A Gamma E' + E Gamma A' has a positive "
        "eigenvalue of relative size {:.1e}). So btq guarantees neither a stable nor a balanced "
        "model, and the tail sum is no bound; the estimated error of the posterior still holds. "
        "-method pdbt needs no compatibility, and -prior_repair restores it by enlarging the "
        "prior.",
        check.violation));
  }
  return check.compatible();
}

std::string_view what_the_tail_bounds(Method method, bool compatible) {
  if (!compatible) return "nothing, as the prior is not compatible";
  switch (method) {
    case Method::btq:
      return "the L2 error of the whitened output per unit L2 input, in the forced system whose "
             "reachability Gramian is the prior; not the error of the posterior";
    case Method::pdbt:
      return "the L2 error of the whitened output per unit L2 input, in the system forced through "
             "a factor of the prior; not the error of the posterior";
    default:
      return "nothing, as this method has no such theorem; it only indicates the size of what was "
             "cut";
  }
}

}  // namespace

void describe_analysis(Run& run, nlohmann::ordered_json& summary, const std::string& folder,
                       const Analysis& analysis, const Settings& settings) {
  const Reduction& reduction = analysis.reduction;
  const Vector& values = reduction.balancing.hankel.values;
  const Index listed = std::min(
      values.size(), settings.rank.value_or(std::max(reduction.rank, count_above(values, 0.1))));
  write_table(run.comm, run.output().stage(folder + "spectrum.csv"), {"rank", "value"},
              [&](TableWriter& table) {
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
  run.say(
      "The readings inform {} directions more than the prior does; {} keeps {}, by the {} "
      "propagator.",
      count_above(analysis.solution.signal.values, 1), name_of(reduction.method), reduction.rank,
      name_of(analysis.propagator));
  run.say(
      "Estimated error: {:.1e} standard deviations in the mean, {:.1e} of each standard "
      "deviation{}.",
      errors.mean, errors.std,
      met ? "" : fmt::format(", which is above -tol {:g}", settings.tolerance));
}

void describe_guarantees(Run& run, const Case& given, const Analysis& analysis) {
  const Reduction& reduction = analysis.reduction;
  if (!reduces_dynamics(reduction.method)) return;
  const Vector& values = reduction.balancing.hankel.values;
  const Dynamics reduced =
      reduction.balancing.truncate(*analysis.solution.projection.dynamics, reduction.rank);
  const double bound = 2 * values.tail(values.size() - reduction.rank).sum();
  const std::string_view bounded = what_the_tail_bounds(
      reduction.method, reduction.method != Method::btq || check_prior(run, given));
  run.summary["reduced_model"] = {{"stable", reduced.is_stable()},
                                  {"rightmost_pole", reduced.abscissa()},
                                  {"tail_sum_bound", bound},
                                  {"tail_sum_bounds", bounded}};
  run.say(
      "The reduced model is {} (rightmost pole {:.3g}). Twice the sum of the discarded Hankel "
      "values is {:.3g}, which bounds {}.",
      reduced.is_stable() ? "stable" : "not stable", reduced.abscissa(), bound, bounded);
}

}  // namespace backcast
