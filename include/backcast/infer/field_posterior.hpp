#pragma once

#include "backcast/infer/field_model.hpp"
#include "backcast/model/power_prior.hpp"

namespace backcast {

/// The spread of this rank's unknowns, or of some functionals.
struct FieldSpread {
  Vector std;
  Vector lower;  ///< the ends of the central credible interval
  Vector upper;
  std::optional<Vector> std_error;  ///< the standard error of std, if it had to be sampled
  double accuracy = 0;              ///< otherwise its relative error
};

/// The posterior of the initial state given a whole field: a product over the first modes, and
/// the prior on all the others. It borrows the basis. Whatever returns a field is collective.
class FieldPosterior {
 public:
  /// Takes as many modes as the tolerance needs or, if given, the whole clusters of `modes`.
  /// The data and the prior's mean are at this rank's unknowns.
  FieldPosterior(const FieldModel& model, Eigenbasis& basis, const Vector& data, Vector prior_mean,
                 double tolerance, std::optional<Index> modes = {});

  /// Of the departure from the prior's mean.
  [[nodiscard]] const std::vector<ModePosterior>& modes() const { return modes_; }

  /// The data's weight in each mode, less what the prior's mean explains.
  [[nodiscard]] const Vector& readings() const { return readings_; }

  /// The most that the other modes could change a result, in posterior standard deviations.
  [[nodiscard]] double neglected() const { return neglected_; }

  [[nodiscard]] double potential() const { return each(&ModePosterior::potential).sum(); }
  [[nodiscard]] double onsager_machlup() const {
    return each(&ModePosterior::onsager_machlup).sum();
  }

  [[nodiscard]] Vector map() const { return field(each(&ModePosterior::map)); }
  [[nodiscard]] Vector mean() const { return field(each(&ModePosterior::mean)); }

  /// Exact and independent, a column each.
  [[nodiscard]] Block draw(const Random& random, Share draws) const;

  /// At the unknowns. The intervals come from four cumulants (Cornish and Fisher).
  [[nodiscard]] FieldSpread spread(double level, double tolerance) const;

  /// At functionals, with exact intervals.
  [[nodiscard]] FieldSpread spread_at(const Functionals& probes, double level) const;

 private:
  [[nodiscard]] Vector each(double (ModePosterior::*property)() const) const;
  [[nodiscard]] Vector field(const Vector& weights) const;
  [[nodiscard]] Vector sampled_remainder() const;

  FieldModel model_;
  const Eigenbasis& basis_;
  PowerPrior prior_;
  Vector prior_mean_;
  Vector readings_;
  std::vector<ModePosterior> modes_;
  double neglected_;
};

}  // namespace backcast
