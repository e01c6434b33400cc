#pragma once

#include <string>

#include "backcast/fem/space.hpp"
#include "backcast/infer/analysis.hpp"
#include "backcast/infer/state.hpp"

// Reduce once, infer many times: all that a new log needs, without the sparse matrices.
namespace backcast {

/// The prior at some points, and how z moves them.
struct Places {
  Vector prior_mean;
  std::optional<Vector> prior_variance;
  Span lift;

  /// Only the mean, if there is no prior variance.
  [[nodiscard]] Marginals marginals(const Update& update) const;
};

/// A projection without its tall parts. Its lift is that at the witnesses of solution.hpp.
using SmallProjection = Projection;

struct ReducedModel {
  Settings settings;  ///< its propagator is the one that was used
  Index unknowns = 0;

  std::vector<std::string> sensor_names;
  Noise noise;
  Vector at_rest;
  double first_time = 0;  ///< the range of times for which the model holds
  double last_time = 0;

  SmallProjection projection;
  std::optional<SmallProjection> neighbour;  ///< by which a new log's error is estimated

  std::optional<NodalMesh> mesh;
  Places nodes;  ///< this rank's share; the lift has the directions of z in `kept` only
  Matrix kept;
  std::vector<std::string> probe_names;
  Places probes;
};

/// The analysis of a plan of readings. Without a rank, its projection also serves the times in
/// between. Collective.
Analysis analyse_for_reuse(const Problem& problem, const Settings& settings);

/// What a reduced model is to know beside the problem.
struct ModelExtent {
  const Space* space = nullptr;  ///< if there is a mesh
  bool variance = true;          ///< at the nodes
  Functionals probes;
  std::vector<std::string> probe_names;
};

/// From the result of analyse_for_reuse(). Collective.
ReducedModel make_reduced_model(const Problem& problem, const Settings& settings,
                                const Analysis& analysis, const ModelExtent& extent);

/// The posterior for a new log of the model's sensors. A log for which the model cannot meet its
/// tolerance is an InputError. Collective.
Analysis analyse(MPI_Comm comm, const ReducedModel& model, const Observations& observations);

/// The posterior at the probes for any number of logs with the same times and gaps, at the cost
/// of one small product each. Nothing but the constructor communicates.
class ProbeFilter {
 public:
  ProbeFilter(MPI_Comm comm, const ReducedModel& model, const Observations& plan);

  /// From a value per reading.
  [[nodiscard]] Vector mean(const Eigen::Ref<const Vector>& values) const;
  [[nodiscard]] const Vector& std() const { return std_; }

 private:
  Vector prior_mean_;
  Vector expected_;  // the readings at the prior mean
  Matrix gain_;      // a column per probe
  Vector std_;
};

}  // namespace backcast
