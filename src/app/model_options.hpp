#pragma once

#include <memory>
#include <optional>

#include "backcast/model/matrix_system.hpp"
#include "backcast/model/problem.hpp"
#include "backcast/model/site_file.hpp"
#include "mesh_options.hpp"

namespace backcast {

/// A system with its sensors and probes, from a mesh or from matrices.
struct Model {
  System system;
  std::shared_ptr<const Space> space;  ///< null for matrices
  std::optional<Diffusion> diffusion;
  SiteTable sensors;  ///< empty for matrices
  SiteTable probe_sites;
  Functionals probes;

  /// It borrows from the model and from the arguments.
  [[nodiscard]] Problem problem(const Prior& prior, const Vector& mean,
                                const Observations& observations) const;

  /// From the unknowns to the rows of the result files, which on a mesh include the Dirichlet
  /// nodes: for a state, and for a difference or a spread of states. Collective.
  [[nodiscard]] Block state_rows(const BlockView& states) const;
  [[nodiscard]] Block spread_rows(const BlockView& spreads) const;
  [[nodiscard]] std::optional<NodalMesh> nodal_mesh() const;
};

class ModelOptions {
 public:
  /// `sensors` is the option that names the file of sensors.
  explicit ModelOptions(Options& options, std::string_view sensors = "-sensors");

  [[nodiscard]] bool on_mesh() const { return mesh_.has_value(); }

  /// Collective.
  [[nodiscard]] Model build(MPI_Comm comm) const;

 private:
  std::optional<MeshOptions> mesh_;
  SystemFiles matrices_;
  std::filesystem::path sensors_;
  std::filesystem::path probes_;
};

/// A state that the user gives as a number, as a formula in x, y and z, or in a file.
class StateOption {
 public:
  StateOption(Options& options, std::string name);

  /// This rank's unknowns. Collective.
  [[nodiscard]] Vector build(const System& system, const Space* space) const;

 private:
  std::string name_;
  std::filesystem::path file_;
  Expression formula_ = 0.0;
};

}  // namespace backcast
