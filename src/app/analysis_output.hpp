#pragma once

#include "backcast/infer/analysis.hpp"
#include "case.hpp"

namespace backcast {

/// Writes spectrum.csv into a subfolder of the results ("" or "name/"), and tells the rank and the
/// errors on the console and in `summary`. Collective.
void describe_analysis(Run& run, nlohmann::ordered_json& summary, const std::string& folder,
                       const Analysis& analysis, const Settings& settings);

/// Says which guarantees of a balanced truncation hold with this prior. Collective.
void describe_guarantees(Run& run, const Case& given, const Analysis& analysis);

}  // namespace backcast
