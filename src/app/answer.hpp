#pragma once

#include <functional>

#include "backcast/infer/evidence.hpp"
#include "likelihood.hpp"
#include "pages.hpp"
#include "state_files.hpp"

namespace backcast {

/// The places at which a posterior is reported, and how a law of z is carried to them: through
/// the full model, or through a saved one. The functions are collective.
struct Outlets {
  std::vector<std::string> sensor_names;
  Vector at_rest;

  std::optional<NodalMesh> mesh;
  std::vector<Marker> markers;
  std::function<Vector(const Vector& z)> node_mean;
  std::function<Marginals(const Update&)> nodes;  ///< empty if there is no variance to be had

  std::vector<std::string> probe_names;
  std::function<Marginals(const Update&)> probes;
  std::function<Vector(const Vector& change)> probe_change;  ///< from a change of z

  std::function<FittedScales(const Solution&, const Observations&)> fit;

  /// Adds the fields sample_1, sample_2 and so on. Empty if none are wanted.
  std::function<void(const Estimate&, std::vector<NodalField>&)> add_samples;

  /// Writes the state at later times. Empty if none are wanted.
  std::function<void(const Outlets&, const Update&)> forecast;
};

/// Writes all that infer has to say about one log into a subfolder of the results ("" or
/// "name/"), and into `summary`. Collective.
void write_answer(Run& run, nlohmann::ordered_json& summary, const std::string& folder,
                  const StateFiles& files, const Outlets& outlets, const Observations& observations,
                  const Likelihood& likelihood, const Analysis& analysis, const Settings& settings);

}  // namespace backcast
