#include "backcast/model/heat_model.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "backcast/fem/assembly.hpp"
#include "backcast/fem/stabilisation.hpp"
#include "backcast/linalg/shell.hpp"
#include "backcast/linalg/solver.hpp"
#include "backcast/petsc/ledger.hpp"
#include "heat_coefficients.hpp"

namespace backcast {
namespace {

template <class T, class Change>
auto transformed(const std::vector<Varying<T>>& functions, const Change& change) {
  using Result = Varying<decltype(change(std::declval<T>()))>;
  std::vector<Result> result;
  result.reserve(functions.size());
  for (const Varying<T>& function : functions) {
    result.push_back(
        Result::of(!function.formula, [=](const Point& x) { return change(function(x)); }));
  }
  return result;
}

template <class T>
std::vector<Varying<T>> divided(const std::vector<Varying<T>>& functions, double divisor) {
  return transformed(functions, [=](const T& value) -> T { return value / divisor; });
}

double mean_of(const Mesh& mesh, const Scalars& function, double volume) {
  const auto same = [&](const auto& f) { return !f.formula && f.constant == function[0].constant; };
  return std::ranges::all_of(function, same) ? function[0].constant
                                             : integrate(mesh, function) / volume;
}

// For each connected piece of the body, whether no heat can leave it through its walls.
std::vector<int> find_insulated_pieces(const Mesh& mesh, const Walls& walls) {
  const MeshTags& tags = mesh.tags();
  std::vector<FaceRule> rules(reference_cell(mesh.shape()).faces.size());
  for (int face = 0; face < std::ssize(rules); ++face) {
    rules[face] = face_rule({mesh.shape(), 1}, face, 2);
  }
  std::vector<int> insulated(std::ranges::max(tags.piece) + 1, 1);
  together(mesh.comm(), [&] {
    for (const Facet& facet : tags.facets) {
      int& closed = insulated[tags.piece[tags.cell_labels[facet.cell]]];
      const auto leaks = [&](const Sample& sample) {
        return walls.transfer[facet.label](mesh.map(facet.cell).position(sample)) > 0;
      };
      if (!walls.dirichlet[facet.label].empty() ||
          (closed != 0 && std::ranges::any_of(rules[facet.face].samples, leaks))) {
        closed = 0;
      }
    }
  });
  MPI_Allreduce(MPI_IN_PLACE, insulated.data(), static_cast<int>(insulated.size()), MPI_INT,
                MPI_MIN, mesh.comm());
  return insulated;
}

// For each of this rank's unknowns, 1 if it lies in one of the marked pieces and otherwise 0.
Vector indicate_pieces(const Space& space, const std::vector<int>& marked) {
  const MeshTags& tags = space.mesh().tags();
  const int size = space.element().size();
  Vector by_node = Vector::Zero(space.node_count());
  for (Index cell = 0; cell < space.mesh().cell_count(); ++cell) {
    for (int i = 0; i < size; ++i) {
      by_node[space.node(cell, i)] = marked[tags.piece[tags.cell_labels[cell]]];
    }
  }
  return by_node(space.unknowns().owned);
}

// Solves -A rest = load. A piece whose level nothing sets, as neither walls nor decay remove its
// heat, rests at zero.
Vector steady_state(const HeatModel& model, const Vector& load, const std::vector<int>& adrift) {
  MPI_Comm comm = model.space->comm();
  if (!any_rank(comm, !load.isZero(0))) return load;
  OwnedMat loss;
  check(MatDuplicate(model.system.a, MAT_COPY_VALUES, loss.out()));
  check(MatScale(loss, -1));
  if (std::ranges::count(adrift, 1) > 0) {
    const Vector floating = indicate_pieces(*model.space, adrift);
    if (any_rank(comm, !floating.cwiseProduct(load).isZero(0))) {
      throw InputError(
          "-source or -flux heats a body that cannot lose heat, so it has no steady state; give it "
          "a -dirichlet or -robin boundary, or a -decay");
    }
    OwnedVec diagonal;
    check(MatCreateVecs(loss, diagonal.out(), nullptr));
    check(MatGetDiagonal(loss, diagonal));
    write(diagonal, read(diagonal).cwiseAbs().cwiseProduct(floating));
    check(MatDiagonalSet(loss, diagonal, ADD_VALUES));
  }
  const bool symmetric = model.system.symmetric;
  return make_solver(loss, symmetric ? Structure::positive_definite : Structure::general)
      ->solve(load);
}

NoiseSource noise_of(std::shared_ptr<const Space> space, Form form) {
  return [space = std::move(space), form = std::move(form)](const Random& random, Share draws) {
    return draw_noise(*space, space->unknowns(), form, random, draws);
  };
}

// One term of -A, with its matrix on the unknowns.
struct Term {
  double weight;
  Form form;
};

// The sources, less what the terms make of the Dirichlet values.
Vector steady_load(const Space& space, const std::vector<Term>& terms, const Scalars& source,
                   const Scalars& inflow) {
  Vector fixed(space.node_count());
  for (Index i = 0; i < fixed.size(); ++i) fixed[i] = space.fixed_value(i);
  Vector load = Vector::Zero(fixed.size());
  if (any_rank(space.comm(), !fixed.isZero(0))) {
    for (const Term& term : terms) load -= term.weight * apply_form(space, term.form, fixed);
  }
  if (!std::ranges::all_of(source, is_zero) || !std::ranges::all_of(inflow, is_zero)) {
    load += apply_form(space, mass_form(space, source) + surface_form(space, inflow),
                       Vector::Ones(fixed.size()));
  }
  return space.sum_into_rows(space.unknowns(), load);
}

// Sets the matrices and the steady state. The equation is divided by the mean capacity.
void discretise(HeatModel& model, const Materials& materials, const Walls& walls, double decay) {
  const Space& space = *model.space;
  const Mesh& mesh = space.mesh();
  Diffusion& diffusion = model.diffusion;
  System& system = model.system;
  diffusion.dimension = mesh.dimension();
  diffusion.volume = integrate(mesh, Scalars(materials.capacity.size(), {1}));
  const auto isotropic = [d = mesh.dimension()](const Eigen::Matrix3d& k) { return k.trace() / d; };
  const double capacity = mean_of(mesh, materials.capacity, diffusion.volume);
  const double conductivity =
      mean_of(mesh, transformed(materials.conductivity, isotropic), diffusion.volume);
  diffusion.diffusivity = conductivity / capacity;

  Form stiffness = stiffness_form(space, divided(materials.conductivity, conductivity));
  if (!std::ranges::all_of(walls.transfer, is_zero)) {
    stiffness = stiffness + surface_form(space, divided(walls.transfer, conductivity));
  }
  const Form mass = mass_form(space, divided(materials.capacity, capacity));
  const Velocities velocity = divided(materials.transport, capacity);
  std::vector<Term> terms = {{diffusion.diffusivity, stiffness}, {decay, mass}};
  if (!velocity.empty()) terms.push_back({1, advection_form(space, velocity)});

  std::vector<Form> forms;
  std::ranges::transform(terms, std::back_inserter(forms), &Term::form);
  std::vector<OwnedMat> matrices = assemble(space, space.unknowns(), forms);
  check(MatDuplicate(matrices[0], MAT_DO_NOT_COPY_VALUES, system.a.out()));
  for (std::size_t i = 0; i < terms.size(); ++i) {
    check(MatAXPY(system.a, -terms[i].weight, matrices[i], SAME_NONZERO_PATTERN));
  }
  Vector load = steady_load(space, terms, divided(materials.source, capacity),
                            divided(walls.inflow, capacity));
  if (velocity.empty()) {
    diffusion.decay = decay;
  } else if (const auto damping =
                 stabilise(space, velocity, divided(materials.conductivity, capacity))) {
    check(MatAXPY(system.a, -1, damping->matrix, DIFFERENT_NONZERO_PATTERN));
    load -= damping->fixed;
    note(fmt::format(
        "Advection is stabilised, as the cell Peclet number reaches {:.3g}; fronts narrower than a "
        "few cells are smoothed.",
        damping->peclet));
  }

  diffusion.stiffness = std::move(matrices[0]);
  diffusion.mass = std::move(matrices[1]);
  diffusion.stiffness_noise = noise_of(model.space, stiffness);
  diffusion.mass_noise = noise_of(model.space, mass);
  const std::vector<int> insulated = find_insulated_pieces(mesh, walls);
  diffusion.singular = std::ranges::count(insulated, 1) > 0;
  system.e = OwnedMat::share(diffusion.mass);
  system.definite_e = true;
  system.symmetric = system.decaying = velocity.empty();
  system.rest = steady_state(model, load, decay > 0 ? std::vector<int>() : insulated);
}

}  // namespace

HeatModel make_heat_model(Mesh mesh, const HeatPhysics& physics, std::span<const Site> sensors) {
  if (!(physics.decay >= 0 && std::isfinite(physics.decay))) {
    throw InputError("-decay must be zero or positive, not {}", physics.decay);
  }
  const Materials materials = lay_out_materials(mesh, physics);
  const Walls walls = lay_out_walls(mesh, physics);
  HeatModel model;
  model.space = std::make_shared<const Space>(std::move(mesh), physics.degree, walls.dirichlet);
  model.system.sensors = functionals_at(*model.space, sensors);
  for (const Site& sensor : sensors) model.system.sensor_names.push_back(sensor.name);
  discretise(model, materials, walls, physics.decay);
  return model;
}

}  // namespace backcast
