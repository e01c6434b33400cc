#include "case.hpp"

#include "backcast/propagate/dense_system.hpp"

namespace backcast {
namespace {

template <class Enum, std::size_t count>
Enum read_choice(Options& options, std::string_view name,
                 const std::array<std::string_view, count>& names) {
  return static_cast<Enum>(std::ranges::find(names, options.choice(name)) - names.begin());
}

}  // namespace

Settings read_settings(Options& options) {
  Settings settings{.tolerance = options.number("-tol", Sign::positive),
                    .propagator = read_choice<Route>(options, "-propagator", route_names)};
  if (options.has("-rank")) settings.rank = options.integer("-rank", 1, 100'000);
  if (options.applies("-method")) {
    settings.method = read_choice<Method>(options, "-method", method_names);
    settings.matrix_free_pencil = options.choice("-pencil") == "shell";
  }
  return settings;
}

bool goes_dense(const System& system, Route route) {
  return route == Route::dense || (route != Route::krylov && is_small(system));
}

CaseOptions::CaseOptions(Options& options, ReadingOptions::Need need, bool pointwise,
                         std::string_view sensors)
    : model_(options, sensors),
      readings_(options, need),
      noise_(options),
      prior_(options, model_.on_mesh(), pointwise) {
  if (readings_.logs.size() > 1) {
    throw options.invalid("-data",
                          "several logs need a saved model; run reduce, then infer -model");
  }
}

Case CaseOptions::build(MPI_Comm comm, Route route) const {
  Model model = model_.build(comm);
  const std::vector<std::string>& names = model.system.sensor_names;
  Noise noise = noise_.build(comm, names, model.sensors.std);
  Readings readings =
      readings_.read(comm, names, on_mesh() ? Matching::by_name : Matching::by_position);
  PriorLaw prior = prior_.build(model, goes_dense(model.system, route));
  return {std::move(model), std::move(prior), {std::move(readings), std::move(noise)}};
}

}  // namespace backcast
