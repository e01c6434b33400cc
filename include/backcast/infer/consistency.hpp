#pragma once

#include "backcast/infer/field_model.hpp"

namespace backcast {

/// Inferences of the truth exp(-time kappa A) w under vanishing Laplacian noise, with r^2 = C b.
struct ConsistencyPlan {
  double time;
  double noise_exponent;
  double prior_exponent;
  std::vector<double> noise_scales;
  std::optional<Vector> source;    ///< w at this rank's unknowns; else one of norm near 1
  std::optional<double> constant;  ///< C; else the least that the theorem allows
  Index draws;
  std::uint64_t seed;
  double tolerance;
};

struct Consistency {
  /// A mean square error in L^2, by noise scale.
  struct Errors {
    Vector values;
    Vector standard_errors;
    double rate;  ///< the fitted power of the noise scale; NaN for a single one
  };

  Index modes;
  double source_norm;  ///< of w in H^(2 tau - beta)
  double constant;
  double trace;  ///< of A^-tau
  Errors map;
  Errors mean;
  Vector bound;  ///< 2 C trace b
};

/// Throws an InputError if C is below the norm of w. Collective.
Consistency study_consistency(const HeatModel& heat, Eigenbasis& basis,
                              const ConsistencyPlan& plan);

}  // namespace backcast
