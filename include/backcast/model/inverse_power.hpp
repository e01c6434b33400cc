#pragma once

#include <map>
#include <optional>
#include <vector>

#include "backcast/linalg/solver.hpp"
#include "backcast/model/prior.hpp"

namespace backcast {

/// The symmetric matrices (M^-1 K)^-p M^-1 for real p > 0 and positive definite K and M. No
/// eigenvector is computed, so nothing is cut off. Factors are made when first needed. Collective.
class InversePower {
 public:
  InversePower(Mat k, Mat m);

  [[nodiscard]] Block apply(double exponent, const BlockView& block) const;

  /// The diagonal, aiming at this relative error. Nothing if no factor of K fits in memory.
  [[nodiscard]] std::optional<Variance> diagonal(double exponent, double tolerance) const;

 private:
  struct Spectrum {
    double lowest;
    double highest;
  };
  struct Term {
    double weight;
    std::unique_ptr<Solver> solver;
  };

  [[nodiscard]] const Pencil& pencil() const;
  [[nodiscard]] const Solver& unshifted() const;
  [[nodiscard]] Spectrum spectrum() const;
  [[nodiscard]] const std::vector<Term>& terms(double fraction) const;

  OwnedMat k_;
  OwnedMat m_;
  mutable std::optional<Pencil> pencil_;
  mutable std::unique_ptr<Solver> unshifted_;
  mutable std::optional<Spectrum> spectrum_;
  mutable std::map<double, std::vector<Term>> terms_;
};

}  // namespace backcast
