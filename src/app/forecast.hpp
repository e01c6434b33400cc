#pragma once

#include "answer.hpp"
#include "model_options.hpp"

namespace backcast {

/// The times of -forecast, if it is given.
std::vector<double> read_forecast_times(Options& options);

/// Writes forecast.csv, and on a mesh the series of fields. Time 0 is taken from the outlets.
/// Collective.
void write_forecast(Run& run, const StateFiles& files, const Model& model, const Outlets& outlets,
                    const Problem& problem, const Projection& projection, const Update& update,
                    std::span<const double> times, double tolerance);

}  // namespace backcast
