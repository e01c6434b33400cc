#pragma once

#include "backcast/model/site_file.hpp"
#include "mesh_options.hpp"

namespace backcast {

/// States as results: fields on the mesh, or for a matrix model a table with a row per state.
class StateFiles {
 public:
  StateFiles(Options& options, bool on_mesh);

  [[nodiscard]] std::string name(const std::string& stem) const {
    return fields_ ? fields_->name(stem) : stem + ".csv";
  }

  /// Collective.
  void write(Run& run, const std::string& stem, const std::optional<NodalMesh>& mesh,
             std::span<const NodalField> fields) const;

  /// A file for each time with a series that lists them, or one table with a time column.
  /// Collective.
  void write_series(Run& run, const std::string& stem, const std::optional<NodalMesh>& mesh,
                    std::span<const double> times,
                    const std::function<std::vector<NodalField>(Index time)>& fields_at) const;

 private:
  std::optional<FieldFiles> fields_;
};

/// truth_probes.csv, if there are probes. Collective.
void write_truth_at(Run& run, const SiteTable& sites, const Functionals& probes,
                    const Vector& truth);

}  // namespace backcast
