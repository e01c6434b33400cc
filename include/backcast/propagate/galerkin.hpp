#pragma once

#include "backcast/propagate/projection.hpp"

// Everything here is collective.
namespace backcast {

/// Completes projections on a growing basis with the prior, doing each column's solves once.
class PriorRestriction {
 public:
  explicit PriorRestriction(const Problem& problem);

  /// Takes note of new columns v of the basis, given E^T v.
  void add(const BlockView& dual);

  /// The projection whose coordinates are those of the basis, rotated.
  [[nodiscard]] Projection project(const Columns& basis, const Matrix& rotation,
                                   Dynamics dynamics) const;

 private:
  const Problem& problem_;
  std::function<double(double)> modal_variance_;
  const Block* factor_ = nullptr;
  Columns image_;  // Gamma E^T V, or the prior's factor
  Matrix gram_;    // (E^T V)^T image
  Matrix start_;
};

/// The system restricted to a growing basis V of adjoint states.
class Galerkin {
 public:
  explicit Galerkin(const Problem& problem);

  /// Appends what the candidates add to V, and returns E^T times that. See Basis::extend.
  Block extend(Block candidates, bool lanczos = false);

  [[nodiscard]] Index size() const { return basis_.columns().count(); }
  [[nodiscard]] Projection project() const;

 private:
  const System& system_;
  Basis basis_;
  PriorRestriction prior_;
  Dynamics dynamics_;
};

}  // namespace backcast
