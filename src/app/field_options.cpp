#include "field_options.hpp"

#include "backcast/petsc/ledger.hpp"
#include "backcast/spectral/basis_file.hpp"

namespace backcast {

FieldParameters field_parameters(Options& options, bool with_prior) {
  if (options.has("-prior_type") && options.choice("-prior_type") != "power") {
    throw options.invalid("-prior_type", "a whole field takes the power prior");
  }
  return {.time = options.number("-time", Sign::positive),
          .noise = options.choice("-noise_type") == "laplace" ? FieldNoise::laplace
                                                              : FieldNoise::gaussian,
          .noise_scale = options.number("-noise_scale", Sign::positive),
          .noise_exponent = options.number("-noise_exponent"),
          .prior_scale = with_prior ? options.number("-prior_scale", Sign::positive) : 1,
          .prior_exponent = options.number("-prior_exponent")};
}

std::optional<StateOption> given_state(Options& options, const std::string& name) {
  if (!options.has(name)) return std::nullopt;
  return StateOption(options, name);
}

ModalOptions::ModalOptions(Options& options)
    : mesh_(options),
      probes_(options.has("-probes") ? options.input("-probes") : ""),
      saved_(options.has("-basis") ? options.input("-basis") : ""),
      save_(options.flag("-save_basis")) {}

Vector ModalOptions::Model::state_at_nodes(const Vector& state) const {
  return heat.space->to_nodes(Block(state)) + heat.space->boundary_values();
}

Vector ModalOptions::Model::state(const std::optional<StateOption>& values) const {
  return values ? values->build(heat.system, heat.space.get()) : heat.system.rest;
}

ModalOptions::Model ModalOptions::build(Run& run) const {
  if (save_) run.output().expect({"modes.h5"});
  SiteTable sites = probes_.empty() ? SiteTable() : read_sites(run.comm, probes_);
  HeatModel heat = mesh_.build(run.comm);
  Functionals probes = functionals_at(*heat.space, sites.sites);
  Eigenbasis basis(heat.diffusion.stiffness, heat.diffusion.mass, heat.space->coordinates());
  if (!saved_.empty()) load_eigenbasis(saved_, basis, *heat.space);
  return {std::move(heat), std::move(basis), std::move(sites), std::move(probes)};
}

void ModalOptions::finish(Run& run, const Model& model, Index used) const {
  run.summary["unknowns"] = model.basis.unknowns();
  run.summary["rank"] = used;
  run.summary["propagator"] = "modal";
  run.summary["certified"] = model.basis.certified();
  if (!save_) return;
  const Phase phase("output");
  save_eigenbasis(run.output().stage("modes.h5"), model.basis, *model.heat.space);
}

}  // namespace backcast
