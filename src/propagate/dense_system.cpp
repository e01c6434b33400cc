#include "backcast/propagate/dense_system.hpp"

#include "backcast/propagate/galerkin.hpp"

namespace backcast {
namespace {

Projection in_unit_vectors(const Problem& problem) {
  const Index unknowns = global_rows(problem.system.a);
  Galerkin galerkin(problem);
  galerkin.extend(own_rows(problem.system, Matrix::Identity(unknowns, unknowns)));
  if (galerkin.size() < unknowns) throw InputError("E is singular to working precision");
  return galerkin.project();
}

Projection in_modes(const Problem& problem) {
  const System& system = problem.system;
  SymmetricEigen modes = all_modes(system);
  if (system.decaying) modes.values = modes.values.cwiseMin(0);
  const Columns basis(system.comm(), own_rows(system, modes.vectors));
  PriorRestriction prior(problem);
  prior.add(multiply(system.e, basis.last_block()));
  return prior.project(basis, Matrix::Identity(basis.count(), basis.count()),
                       {modes.values.asDiagonal(), basis.at(system.sensors)});
}

class Dense final : public Propagator {
 public:
  explicit Dense(const Problem& problem) : problem_(problem) {}

  std::optional<Projection> next() override {
    return problem_.system.symmetric ? in_modes(problem_) : in_unit_vectors(problem_);
  }

  [[nodiscard]] std::string remedy() const override { return "loosen -tol"; }

 private:
  const Problem& problem_;
};

}  // namespace

Block own_rows(const System& system, const Matrix& whole) {
  const Share rows = owned_rows(system.a);
  return whole.middleRows(rows.first, rows.count);
}

Block dense_rows(Mat matrix) {
  PetscInt columns = 0;
  PetscInt first = 0;
  PetscInt end = 0;
  check(MatGetSize(matrix, nullptr, &columns));
  check(MatGetOwnershipRangeColumn(matrix, &first, &end));
  return multiply(matrix, Block::Identity(columns, columns).middleRows(first, end - first));
}

Matrix whole_matrix(Mat matrix) { return gather(comm_of(matrix), dense_rows(matrix)); }

SymmetricEigen all_modes(const System& system) {
  SymmetricEigen modes = symmetric_eigen(whole_matrix(system.a), whole_matrix(system.e));
  broadcast_resizing(system.comm(), modes.values);
  broadcast(system.comm(), modes.vectors);
  return modes;
}

void require_dense_size(const System& system) {
  if (global_rows(system.a) > most_dense_unknowns) {
    throw InputError("-propagator dense takes up to {} unknowns, not {}; use -propagator krylov",
                     most_dense_unknowns, global_rows(system.a));
  }
}

bool is_small(const System& system) {
  const Index krylov_size = 100 + 12 * system.sensors.count();
  return global_rows(system.a) <=
         std::clamp<Index>(krylov_size, system.symmetric ? 400 : 600, 2500);
}

std::unique_ptr<Propagator> dense_propagator(const Problem& problem) {
  require_dense_size(problem.system);
  return std::make_unique<Dense>(problem);
}

}  // namespace backcast
