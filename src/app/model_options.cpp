#include "model_options.hpp"

#include "backcast/model/prior_file.hpp"
#include "backcast/petsc/ledger.hpp"
#include "backcast/storage/matrix_file.hpp"

namespace backcast {

Problem Model::problem(const Prior& prior, const Vector& mean,
                       const Observations& observations) const {
  if (!diffusion) return {system, prior, observations, mean};
  return {
      system,
      prior,
      observations,
      mean,
      &*diffusion,
      std::make_shared<Eigenbasis>(diffusion->stiffness, diffusion->mass, space->coordinates())};
}

Block Model::spread_rows(const BlockView& spreads) const {
  return space ? space->to_nodes(spreads) : Block(spreads);
}

Block Model::state_rows(const BlockView& states) const {
  Block rows = spread_rows(states);
  if (space) rows.colwise() += space->boundary_values();
  return rows;
}

std::optional<NodalMesh> Model::nodal_mesh() const {
  if (!space) return std::nullopt;
  return space->nodal_mesh();
}

ModelOptions::ModelOptions(Options& options, std::string_view sensors) {
  const bool matrices = options.has("-system") || options.has("-system_a");
  if (names_a_mesh(options) == matrices) {
    throw InputError(
        "give one model: -mesh FILE, -box NX[,NY[,NZ]], -system FILE.mat, or -system_a with "
        "-system_c");
  }
  if (matrices) {
    for (const auto& [name, file] : {std::pair{"-system", &matrices_.all},
                                     {"-system_a", &matrices_.a},
                                     {"-system_c", &matrices_.c},
                                     {"-system_e", &matrices_.e},
                                     {"-system_b", &matrices_.b}}) {
      if (options.has(name)) *file = options.input(name);
    }
    return;
  }
  mesh_.emplace(options);
  sensors_ = options.input(sensors);
  if (options.has("-probes")) probes_ = options.input("-probes");
}

Model ModelOptions::build(MPI_Comm comm) const {
  const Phase phase("input");
  if (!mesh_) return {.system = read_system(comm, matrices_)};
  SiteTable sensors = read_sites(comm, sensors_);
  SiteTable probes = probes_.empty() ? SiteTable() : read_sites(comm, probes_);
  HeatModel heat = mesh_->build(comm, sensors.sites);
  Functionals at_probes =
      probes_.empty() ? Functionals() : functionals_at(*heat.space, probes.sites);
  return {std::move(heat.system), std::move(heat.space), std::move(heat.diffusion),
          std::move(sensors),     std::move(probes),     std::move(at_probes)};
}

StateOption::StateOption(Options& options, std::string name) : name_(std::move(name)) {
  // No formula ends in a dot and letters, as the name of a file does.
  const std::string ending = file_of(options.text(name_)).extension().string();
  if (ending.size() > 1 && std::all_of(ending.begin() + 1, ending.end(), ::isalpha)) {
    file_ = options.input(name_);
  } else {
    formula_ = Expression(options.text(name_), name_);
  }
}

Vector StateOption::build(const System& system, const Space* space) const {
  if (space != nullptr) {
    return file_.empty() ? interpolate(*space, formula_)
                         : match_nodes(*space, read_field(system.comm(), file_));
  }
  if (!file_.empty()) return read_state(FileRows(system.comm(), global_rows(system.a)), file_);
  if (!formula_.is_constant())
    throw InputError("{}: a matrix model has no positions; give a number or a file", name_);
  return Vector::Constant(system.rest.size(), formula_(Point::Zero()));
}

}  // namespace backcast
