#include "prior_options.hpp"

#include "backcast/model/compatibility.hpp"
#include "backcast/model/matern_prior.hpp"
#include "backcast/model/power_prior.hpp"
#include "backcast/model/prior_file.hpp"
#include "backcast/petsc/ledger.hpp"
#include "backcast/propagate/spinup.hpp"

namespace backcast {
namespace {

using Maker = std::function<PriorLaw(const Model&, bool dense)>;

Maker power(Options& options) {
  const double scale = options.number("-prior_scale", Sign::positive);
  const double exponent = options.number("-prior_exponent");
  return [=](const Model& model, bool /*dense*/) -> PriorLaw {
    require_trace_class(exponent, model.space->dimension());
    return {std::make_unique<PowerPrior>(*model.diffusion, scale, exponent), model.system.rest,
            model.diffusion->decay.has_value()};
  };
}

Maker matern(Options& options) {
  const Matern shape{options.number("-prior_std", Sign::positive),
                     options.number("-prior_length", Sign::positive),
                     options.number("-prior_exponent")};
  return [=](const Model& model, bool /*dense*/) -> PriorLaw {
    require_trace_class(shape.exponent, model.space->dimension());
    return {make_matern_prior(model.space, shape), model.system.rest};
  };
}

Maker spinup(Options& options, bool pointwise) {
  const std::string input = options.has("-prior_input") ? options.choice("-prior_input") : "";
  return [=](const Model& model, bool dense) -> PriorLaw {
    const System& system = model.system;
    if (input == "system" || (input.empty() && static_cast<Mat>(system.b) != nullptr)) {
      return {spinup_prior(system, dense), system.rest, true};
    }
    if (pointwise && model.space && model.space->dimension() > 1) {
      throw InputError(
          "-prior_type spinup has no finite variance at a point in {} dimensions; use -prior_type "
          "power, which is compatible with the dynamics too",
          model.space->dimension());
    }
    return {white_spinup_prior(system, model.diffusion ? &*model.diffusion : nullptr, dense),
            system.rest, true};
  };
}

Maker from_file(Options& options, const std::string& type) {
  return [type, source = options.input("-prior_file")](const Model& model,
                                                       bool /*dense*/) -> PriorLaw {
    const FileRows rows =
        model.space
            ? FileRows(model.space->comm(), model.space->total_nodes(),
                       [&](const BlockView& nodes) { return model.space->from_nodes(nodes); })
            : FileRows(model.system.comm(), global_rows(model.system.a));
    if (type == "matrix") return {read_covariance_prior(rows, source), model.system.rest};
    if (type == "factor") return {read_factor_prior(rows, source), model.system.rest};
    Ensemble ensemble = read_ensemble(rows, source);
    return {std::move(ensemble.prior), std::move(ensemble.mean)};
  };
}

}  // namespace

PriorOptions::PriorOptions(Options& options, bool on_mesh, bool pointwise)
    : repair_(options.flag("-prior_repair")) {
  const std::string type =
      on_mesh && !options.has("-prior_type") ? "power" : options.choice("-prior_type");
  if (!on_mesh && (type == "power" || type == "matern")) {
    throw options.invalid(
        "-prior_type", "it needs a mesh; a matrix model takes spinup, matrix, factor or ensemble");
  }
  if (type == "power") make_ = power(options);
  if (type == "matern") make_ = matern(options);
  if (type == "spinup") make_ = spinup(options, pointwise);
  if (!make_) make_ = from_file(options, type);
  if (options.has("-prior_mean")) mean_.emplace(options, "-prior_mean");
}

PriorLaw PriorOptions::build(const Model& model, bool dense) const {
  const Phase phase("prior");
  PriorLaw law = make_(model, dense);
  if (mean_) law.mean = mean_->build(model.system, model.space.get());
  if (repair_ && !law.compatible) {
    if (!check_compatibility(model.system, *law.covariance).compatible()) {
      law.covariance = repaired_prior(model.system, *law.covariance, dense);
    }
    law.compatible = true;
  }
  return law;
}

}  // namespace backcast
