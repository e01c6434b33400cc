#pragma once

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

 private:
  std::optional<FieldFiles> fields_;
};

}  // namespace backcast
