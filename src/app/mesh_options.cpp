#include "mesh_options.hpp"

#include <strings.h>

#include "backcast/petsc/ledger.hpp"

namespace backcast {
namespace {

Coefficient read_coefficient(Options& options, const std::string& name) {
  return {options.text(name), name};
}

Box read_box(Options& options) {
  Box box{options.integers("-box", 1), options.numbers("-box_size", Sign::positive),
          options.choice("-box_cells") == "simplex"};
  if (box.size.size() == 1) box.size = std::vector(box.counts.size(), box.size[0]);
  return box;
}

HeatPhysics read_physics(Options& options) {
  HeatPhysics physics;
  physics.degree = options.choice("-degree") == "2" ? 2 : 1;
  physics.decay = options.number("-decay", Sign::non_negative);
  physics.capacity = read_coefficient(options, "-capacity");
  if (!options.has("-conductivity")) {
    physics.diffusivity = read_coefficient(options, "-diffusivity");
  } else if (options.has("-diffusivity")) {
    throw InputError("give -diffusivity or -conductivity (diffusivity times capacity), not both");
  } else if (!options.has("-capacity")) {
    throw InputError("-conductivity needs -capacity, the density times the specific heat");
  }
  for (const auto& [name, coefficient] : {std::pair{"-conductivity", &physics.conductivity},
                                          {"-velocity", &physics.velocity},
                                          {"-source", &physics.source},
                                          {"-dirichlet", &physics.dirichlet},
                                          {"-flux", &physics.flux},
                                          {"-robin", &physics.robin},
                                          {"-ambient", &physics.ambient}}) {
    if (options.has(name)) *coefficient = read_coefficient(options, name);
  }
  if (options.has("-insulated")) physics.insulated = options.list("-insulated");
  for (std::string& name : physics.insulated) {
    if (strcasecmp(name.c_str(), "all") == 0) name.clear();
  }
  return physics;
}

}  // namespace

bool names_a_mesh(const Options& options) { return options.has("-mesh") || options.has("-box"); }

MeshOptions::MeshOptions(Options& options)
    : refinements_(static_cast<int>(options.integer("-refine", 0, 30))),
      physics_(read_physics(options)) {
  if (options.has("-mesh") == options.has("-box")) {
    throw InputError("give one mesh: either -mesh FILE or -box NX[,NY[,NZ]]");
  }
  if (options.has("-mesh")) {
    file_ = options.input("-mesh");
  } else {
    box_ = read_box(options);
  }
}

HeatModel MeshOptions::build(MPI_Comm comm, std::span<const Site> sensors) const {
  Mesh mesh = [&] {
    const Phase phase("mesh");
    return refine(file_.empty() ? box_mesh(comm, box_) : read_gmsh(comm, file_), refinements_);
  }();
  const Phase phase("assembly");
  return make_heat_model(std::move(mesh), physics_, sensors);
}

void FieldFiles::write(Run& run, const std::string& stem, const NodalMesh& mesh,
                       std::span<const NodalField> fields) const {
  (xdmf_ ? write_xdmf : write_vtu)(run.comm, run.output().stage(name(stem)), mesh, fields);
}

void FieldFiles::write_series(Run& run, const std::string& stem,
                              std::span<const Frame> frames) const {
  backcast::write_series(run.comm, run.output().stage(stem + (xdmf_ ? ".xdmf" : ".pvd")), frames);
}

}  // namespace backcast
