#include "backcast/infer/consistency.hpp"

#include "backcast/storage/table_writer.hpp"
#include "field_options.hpp"
#include "pages.hpp"

namespace backcast {
namespace {

constexpr Index default_draws = 1000;

ConsistencyPlan read_plan(Options& options) {
  if (options.has("-noise_type") && options.choice("-noise_type") != "laplace") {
    throw options.invalid("-noise_type", "the theorem is about Laplacian noise");
  }
  ConsistencyPlan plan{
      .time = options.number("-time", Sign::positive),
      .noise_exponent = options.number("-noise_exponent"),
      .prior_exponent = options.number("-prior_exponent"),
      .noise_scales = options.numbers("-noise_levels", Sign::positive),
      .draws = options.has("-samples") ? options.integer("-samples", 2, 10'000'000) : default_draws,
      .seed = static_cast<std::uint64_t>(options.integer("-seed", 0)),
      .tolerance = options.number("-tol", Sign::positive)};
  std::ranges::sort(plan.noise_scales, std::greater());
  if (options.has("-prior_constant"))
    plan.constant = options.number("-prior_constant", Sign::positive);
  return plan;
}

void report(Run& run, const ConsistencyPlan& plan, const Consistency& study) {
  const double closest = study.map.values.cwiseQuotient(study.bound).maxCoeff();
  run.summary["source_norm"] = study.source_norm;
  run.summary["prior_constant"] = study.constant;
  run.summary["trace"] = study.trace;
  run.summary["largest_share_of_bound"] = closest;
  run.summary["rate"] = {{"map", study.map.rate}, {"mean", study.mean.rate}};
  run.say(
      "With C = {:.4g} and {} draws, the MAP's mean square error is at most {:.2g} times the "
      "bound.",
      study.constant, plan.draws, closest);
  if (std::isfinite(study.map.rate)) {
    run.say("It falls as b^{:.2f}, and that of the conditional mean as b^{:.2f}.", study.map.rate,
            study.mean.rate);
  }
  show_consistency(run, plan.noise_scales, study);
}

}  // namespace

void run_consistency(Run& run) {
  const ModalOptions modal(run.options);
  ConsistencyPlan plan = read_plan(run.options);
  const std::optional<StateOption> source = given_state(run.options, "-truth_source");
  run.start({"consistency.csv"});

  ModalOptions::Model model = modal.build(run);
  if (source) plan.source = model.state(source);
  const Consistency study = study_consistency(model.heat, model.basis, plan);
  modal.finish(run, model, study.modes);
  write_table(run.comm, run.output().stage("consistency.csv"),
              {"noise_scale", "prior_scale", "map_mse", "map_mse_error", "mean_mse",
               "mean_mse_error", "bound"},
              [&](TableWriter& table) {
                for (Index i = 0; i < study.bound.size(); ++i) {
                  const double scale = plan.noise_scales[i];
                  table.row(scale, std::sqrt(study.constant * scale), study.map.values[i],
                            study.map.standard_errors[i], study.mean.values[i],
                            study.mean.standard_errors[i], study.bound[i]);
                }
              });
  report(run, plan, study);
}

}  // namespace backcast
