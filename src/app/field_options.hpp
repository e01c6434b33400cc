#pragma once

#include "backcast/infer/field_model.hpp"
#include "model_options.hpp"

// What the commands that work mode by mode have in common.
namespace backcast {

/// -time, and the noise and the prior of a whole field. Without `with_prior` its scale is 1.
FieldParameters field_parameters(Options& options, bool with_prior = true);

/// A state, if its option is given.
std::optional<StateOption> given_state(Options& options, const std::string& name);

/// A mesh model with its eigenbasis, which starts from the file of -basis if there is one.
class ModalOptions {
 public:
  explicit ModalOptions(Options& options);

  struct Model {
    HeatModel heat;
    Eigenbasis basis;
    SiteTable probe_sites;
    Functionals probes;

    /// Of this rank's even share of the nodes, with the fixed values on the boundary.
    [[nodiscard]] Vector state_at_nodes(const Vector& state) const;

    /// The given state, or else the steady state.
    [[nodiscard]] Vector state(const std::optional<StateOption>& values) const;
  };

  /// Collective.
  [[nodiscard]] Model build(Run& run) const;

  /// Records how many modes were used, and saves the basis for -save_basis. Collective.
  void finish(Run& run, const Model& model, Index used) const;

 private:
  MeshOptions mesh_;
  std::filesystem::path probes_;
  std::filesystem::path saved_;
  bool save_;
};

}  // namespace backcast
