#pragma once

#include "backcast/infer/analysis.hpp"
#include "log_options.hpp"
#include "prior_options.hpp"

namespace backcast {

/// A model, a prior and a sensor log, as the options describe them.
struct Case {
  Model model;
  PriorLaw prior;
  Observations observations;

  [[nodiscard]] Problem problem() const {
    return model.problem(*prior.covariance, prior.mean, observations);
  }
};

/// -propagator and -tol, and where they apply -method, -rank and -pencil.
Settings read_settings(Options& options);

/// Whether the dense methods for small systems serve this one.
bool goes_dense(const System& system, Route route);

class CaseOptions {
 public:
  CaseOptions(Options& options, ReadingOptions::Need need, bool pointwise,
              std::string_view sensors = "-sensors");

  [[nodiscard]] bool on_mesh() const { return model_.on_mesh(); }

  /// Collective.
  [[nodiscard]] Case build(MPI_Comm comm, Route route) const;

 private:
  ModelOptions model_;
  ReadingOptions readings_;
  NoiseOptions noise_;
  PriorOptions prior_;
};

}  // namespace backcast
