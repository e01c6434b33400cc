#pragma once

#include "backcast/fem/sites.hpp"
#include "backcast/infer/checks.hpp"
#include "backcast/infer/compare.hpp"
#include "backcast/infer/state.hpp"
#include "backcast/report/fields.hpp"
#include "backcast/report/states.hpp"
#include "run.hpp"

// The sections of report.html, which appear in the order of the calls. Those that draw states are
// collective.
namespace backcast {

struct Case;
struct Consistency;
struct Placement;

// page_states.cpp

/// The sites that have a position.
std::vector<Marker> markers_of(std::span<const Site> sensors, std::span<const Site> probes = {});

/// The fields are those of the result file, and begin with the estimate.
void show_posterior(Run& run, const std::optional<NodalMesh>& mesh,
                    const std::vector<Marker>& markers, std::span<const NodalField> fields);

void show_probes(Run& run, const std::vector<std::string>& names, const Marginals& probes);

/// A section with a figure for each state, under its name.
void show_states(Run& run, std::string_view heading, std::string_view explanation,
                 const std::optional<NodalMesh>& mesh, const std::vector<Marker>& markers,
                 std::span<const NodalField> states);

// page_readings.cpp

/// The readings against what the inferred state predicts.
void show_fit(Run& run, const std::vector<std::string>& sensors, const Observations& observations,
              const Vector& residuals, std::span<const Suspect> suspects);

/// A simulated log against its values without noise.
void show_simulated(Run& run, const std::vector<std::string>& sensors, const Readings& log,
                    const Noise& noise, const Vector& exact);

/// A line for each of the logs in the summary.
void show_logs(Run& run);

// page_methods.cpp

void show_spectrum(Run& run, const Analysis& analysis);
/// The spectrum, and the leading informed directions. Collective.
void show_reduction(Run& run, const Case& given, const Analysis& analysis);

void show_comparison(Run& run, const Comparison& comparison);

/// The sites are those of the candidates, if they have any.
void show_design(Run& run, const std::vector<std::string>& names, std::span<const Site> sites,
                 std::span<const Placement> chosen);

// page_modes.cpp

void show_modes(Run& run, const NodalMesh& mesh, std::span<const NodalField> modes,
                const Vector& eigenvalues);

/// The ratio of signal to noise in each mode of a field.
void show_mode_signals(Run& run, const std::vector<double>& ratios);

/// The noise scales descend.
void show_consistency(Run& run, const std::vector<double>& noise_scales, const Consistency& study);

}  // namespace backcast
