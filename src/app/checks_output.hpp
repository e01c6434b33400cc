#pragma once

#include "backcast/infer/checks.hpp"
#include "backcast/infer/evidence.hpp"
#include "run.hpp"

// These tell of one log in `summary`, and on the console if its subfolder of the results is "".
namespace backcast {

/// Also writes suspects.csv. What is flagged becomes a note, whatever the folder. Collective.
void describe_checks(Run& run, nlohmann::ordered_json& summary, const std::string& folder,
                     const Checks& checks, const std::vector<std::string>& sensor_names);

/// Their section of report.html.
void show_checks(Run& run, const std::vector<std::string>& names, const Checks& checks);

void describe_chains(Run& run, nlohmann::ordered_json& summary, const std::string& folder,
                     const RobustPosterior& posterior);

void describe_fit(Run& run, nlohmann::ordered_json& summary, const std::string& folder,
                  const FittedScales& fitted, const Noise& noise);

}  // namespace backcast
