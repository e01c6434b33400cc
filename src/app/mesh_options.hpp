#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "backcast/model/heat_model.hpp"
#include "backcast/report/fields.hpp"
#include "options.hpp"
#include "run.hpp"

namespace backcast {

/// Whether the options describe a model on a mesh.
bool names_a_mesh(const Options& options);

/// The options of a mesh model. Reading them is quick, and comes before Run::start().
class MeshOptions {
 public:
  explicit MeshOptions(Options& options);

  /// Collective.
  [[nodiscard]] HeatModel build(MPI_Comm comm, std::span<const Site> sensors = {}) const;

 private:
  std::filesystem::path file_;  // empty for a box
  Box box_;
  int refinements_;
  HeatPhysics physics_;
};

/// Fields on the mesh as results of a run, in the format that -format chooses. A stem is a name
/// without its extension. Writing is collective.
class FieldFiles {
 public:
  explicit FieldFiles(Options& options) : xdmf_(options.choice("-format") == "xdmf") {}

  /// The file to open in ParaView.
  [[nodiscard]] std::string name(const std::string& stem) const {
    return stem + (xdmf_ ? ".xdmf" : ".vtu");
  }

  void write(Run& run, const std::string& stem, const NodalMesh& mesh,
             std::span<const NodalField> fields) const;

  /// Lists frames that write() has made, whose files are their name().
  void write_series(Run& run, const std::string& stem, std::span<const Frame> frames) const;

 private:
  bool xdmf_;
};

}  // namespace backcast
