#pragma once

#include "backcast/infer/mode_posterior.hpp"
#include "backcast/model/heat_model.hpp"
#include "backcast/spectral/eigenbasis.hpp"

namespace backcast {

struct FieldParameters {
  double time;
  FieldNoise noise;
  double noise_scale;     ///< b: the noise of a mode has the variance b^2 alpha^-beta
  double noise_exponent;  ///< beta
  double prior_scale;     ///< r: its prior has the variance r^2 alpha^-tau
  double prior_exponent;  ///< tau
};

/// A field that is seen whole at one time: y - rest = exp(-time (kappa A + decay)) (u - rest) +
/// noise, where A is the model's diffusion operator. It borrows the model.
class FieldModel {
 public:
  /// Throws an InputError for a model or for exponents that the theory does not cover.
  FieldModel(const HeatModel& heat, const FieldParameters& parameters);

  [[nodiscard]] const HeatModel& heat() const { return *heat_; }
  [[nodiscard]] const FieldParameters& parameters() const { return parameters_; }
  [[nodiscard]] MPI_Comm comm() const { return heat_->space->comm(); }

  [[nodiscard]] ModeLaw mode(double eigenvalue) const;

  /// In L^2, from this rank's unknowns. Collective.
  [[nodiscard]] double norm(const Vector& field) const;

  /// The most that any result is off, in posterior standard deviations, if the modes from this
  /// eigenvalue on keep their prior. Under Gaussian noise it grows with the norm of the data.
  [[nodiscard]] double neglected(double eigenvalue, double data_norm) const;

  /// A draw of y for this initial state. The modes that carry a signal have the model's noise;
  /// the others have Gaussian noise of the same variance. Collective.
  [[nodiscard]] Vector simulate(Eigenbasis& basis, const Vector& state, std::uint64_t seed,
                                double tolerance) const;

 private:
  /// The largest alpha^power exp(-damping) from this eigenvalue on.
  [[nodiscard]] double envelope(double power, double eigenvalue) const;

  const HeatModel* heat_;
  FieldParameters parameters_;
};

/// Extends the basis up to the eigenvalue at which a decreasing bound meets the tolerance, and
/// returns how many modes lie below it, in whole clusters. Collective.
Index modes_within(Eigenbasis& basis, const std::function<double(double)>& bound, double tolerance);

/// The first `count` weights replaced by these: fields + sum_k (weights_k - (fields, phi_k)) phi_k.
/// Collective.
Block with_modes(const Eigenbasis& basis, const BlockView& fields, const Matrix& weights);

}  // namespace backcast
