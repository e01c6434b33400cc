#include "backcast/fem/stabilisation.hpp"

#include <algorithm>

#include "backcast/fem/assembly.hpp"
#include "backcast/linalg/shell.hpp"
#include "backcast/linalg/sparse.hpp"

namespace backcast {
namespace {

struct TimeScales {
  std::vector<double> tau;
  double peclet = 0;
};

// tau = h / (2 |v|) max(0, 1 - 1 / Pe), where h is the nodes' spacing along the flow.
TimeScales time_scales(const Space& space, const Velocities& velocity,
                       const Tensors& conductivity) {
  const Mesh& mesh = space.mesh();
  const Sample centre = cell_rule({mesh.shape(), 1}, 1).front();
  TimeScales result{std::vector<double>(mesh.cell_count(), 0)};
  together(mesh.comm(), [&] {
    for (Index cell = 0; cell < mesh.cell_count(); ++cell) {
      const CellMap map = mesh.map(cell);
      const int label = mesh.tags().cell_labels[cell];
      const Point v = velocity[label](map.position(centre));
      if (v.isZero(0)) continue;
      const double crossing =
          physical_gradients(map, centre).transpose().lazyProduct(v).lpNorm<1>();
      const double upwind = 1 / (space.element().degree * crossing);
      const Point along = v.normalized();
      const double diffusion = along.dot(conductivity[label](map.position(centre)) * along);
      const double peclet = upwind * v.squaredNorm() / diffusion;
      result.tau[cell] = upwind * std::max(0.0, 1 - 1 / peclet);
      result.peclet = std::max(result.peclet, peclet);
    }
  });
  result.peclet = max_over(mesh.comm(), result.peclet);
  return result;
}

}  // namespace

// With g = v . grad u and the vertices' hat functions phi_i, the form is
// (tau g, g) - sum_i (tau g, phi_i)^2 / (tau, phi_i), or D - B^T diag(m)^-1 B.
std::optional<Stabilisation> stabilise(const Space& space, const Velocities& velocity,
                                       const Tensors& conductivity) {
  const TimeScales scales = time_scales(space, velocity, conductivity);
  if (scales.peclet <= 1) return std::nullopt;

  const std::vector<Sample> rule = cell_rule(space.element(), space.element().degree + 1);
  // A form from its test and trial functions, each given a sample and v . grad there.
  const auto form = [&](auto test, auto trial) -> Form {
    return [&, test, trial](Index cell, const CellMap& map, CellMatrix& matrix) {
      if (scales.tau[cell] == 0) return;
      for (const Sample& sample : rule) {
        const Point v = velocity[space.mesh().tags().cell_labels[cell]](map.position(sample));
        const NodeValues along = physical_gradients(map, sample).transpose().lazyProduct(v);
        const NodeValues left = scales.tau[cell] * map.measure(sample) * test(sample, along);
        matrix.topRows(left.size()) += left.lazyProduct(trial(sample, along).transpose());
      }
    };
  };
  const auto slope = [](const Sample&, const NodeValues& along) { return along; };
  const auto hat = [](const Sample& sample, const NodeValues&) { return sample.corner_values; };
  const auto basis = [](const Sample& sample, const NodeValues&) { return sample.values; };

  const Numbering all = space.number_all_nodes();
  const std::vector<OwnedMat> parts = assemble(space, all, {form(slope, slope), form(hat, slope)});
  const Block lumped = space.sum_into_rows(
      all, apply_form(space, form(hat, basis), Vector::Ones(space.node_count())));
  OwnedVec scaling;
  check(MatCreateVecs(parts[1], nullptr, scaling.out()));
  write(scaling, lumped.col(0).unaryExpr([](double m) { return m > 0 ? 1 / std::sqrt(m) : 0; }));
  check(MatDiagonalScale(parts[1], scaling, nullptr));
  OwnedMat whole;
  check(MatTransposeMatMult(parts[1], parts[1], MAT_INITIAL_MATRIX, PETSC_DEFAULT, whole.out()));
  check(MatAYPX(whole, -1, parts[0], DIFFERENT_NONZERO_PATTERN));

  Block fixed(all.count(), 1);
  for (Index i = 0; i < all.count(); ++i) fixed(i, 0) = space.fixed_value(all.owned[i]);
  std::vector<PetscInt> rows = space.places_of_unknowns(all);
  Stabilisation result{{}, multiply(whole, fixed)(rows, 0), scales.peclet};
  for (PetscInt& row : rows) row += all.first;
  OwnedIS unknowns;
  check(ISCreateGeneral(space.comm(), static_cast<PetscInt>(rows.size()), rows.data(),
                        PETSC_COPY_VALUES, unknowns.out()));
  check(MatCreateSubMatrix(whole, unknowns, unknowns, MAT_INITIAL_MATRIX, result.matrix.out()));
  return result;
}

}  // namespace backcast
