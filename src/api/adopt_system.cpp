#include <algorithm>

#include "adopt.hpp"
#include "backcast/model/structure.hpp"
#include "backcast/storage/file.hpp"

namespace backcast {
namespace {

constexpr int most_iterations = 1000;

void require_same_ranks(MPI_Comm comm, MPI_Comm other, std::string_view name) {
  int likeness = MPI_UNEQUAL;
  MPI_Comm_compare(comm, other, &likeness);
  if (likeness != MPI_IDENT && likeness != MPI_CONGRUENT)
    throw InputError("{} is not on the communicator of A", name);
}

Share owned_columns(Mat matrix) {
  PetscInt first = 0;
  PetscInt end = 0;
  check(MatGetOwnershipRangeColumn(matrix, &first, &end));
  return {first, end - first};
}

Functionals adopt_sensors(Mat a, Mat c) {
  require_usable(comm_of(a), c, "C");
  const Index states = owned_rows(a).count;
  const Index count = global_rows(c);
  if (any_rank(comm_of(a), owned_columns(c).count != states) || count == 0)
    throw InputError("C needs a row for each sensor, and columns that are laid out like A's rows");
  const Share mine = owned_rows(c);
  SparseRows weights(count, states);
  for (Index first = 0; first < count; first += block_width) {
    const Index width = std::min(block_width, count - first);
    const Block units = Block::Identity(count, count).block(mine.first, first, mine.count, width);
    weights.middleRows(first, width) = multiply_transpose(c, units).transpose().sparseView();
  }
  return {weights, Vector::Zero(count)};
}

void require_replicated(MPI_Comm comm, const std::vector<double>& values, std::string_view name) {
  const auto sum = static_cast<std::int64_t>(
      checksum({reinterpret_cast<const char*>(values.data()), sizeof(double) * values.size()}));
  if (min_over(comm, sum) != max_over(comm, sum))
    throw InputError("{} differs between the ranks; give every rank all of it", name);
}

}  // namespace

bool is_shell(Mat matrix) {
  PetscBool has_rows = PETSC_FALSE;
  check(MatHasOperation(matrix, MATOP_GET_ROW, &has_rows));
  PetscBool has_info = PETSC_FALSE;
  check(MatHasOperation(matrix, MATOP_GETINFO, &has_info));
  return has_rows == PETSC_FALSE || has_info == PETSC_FALSE;
}

void require_usable(MPI_Comm comm, Mat matrix, std::string_view name) {
  if (any_rank(comm, matrix == nullptr)) throw InputError("{} is missing", name);
  require_same_ranks(comm, comm_of(matrix), name);
  PetscBool assembled = PETSC_FALSE;
  check(MatAssembled(matrix, &assembled));
  if (any_rank(comm, assembled == PETSC_FALSE))
    throw InputError("{} is not assembled; call MatAssemblyBegin and MatAssemblyEnd", name);
  Block image;
  try {
    image =
        multiply_transpose(matrix, multiply(matrix, Block::Ones(owned_columns(matrix).count, 1)));
  } catch (const ComputeError& error) {
    throw InputError("{} needs MatMult, and MatMultTranspose or MAT_SYMMETRIC: {}", name,
                     error.what());
  }
  if (any_rank(comm, !image.allFinite())) throw InputError("{} holds NaN or infinity", name);
}

OwnedMat adopt_square(Mat a, Mat matrix, std::string_view name) {
  const MPI_Comm comm = comm_of(a);
  require_usable(comm, matrix, name);
  const Index rows = owned_rows(a).count;
  if (any_rank(comm, owned_rows(matrix).count != rows || owned_columns(matrix).count != rows))
    throw InputError("{} must be square, with rows and columns that are laid out like A's rows",
                     name);
  PetscBool is_aij = PETSC_FALSE;
  check(PetscObjectTypeCompareAny(reinterpret_cast<PetscObject>(matrix), &is_aij, MATSEQAIJ,
                                  MATMPIAIJ, ""));
  if (is_aij == PETSC_TRUE || is_shell(matrix)) return OwnedMat::share(matrix);
  OwnedMat converted;
  check(MatConvert(matrix, MATAIJ, MAT_INITIAL_MATRIX, converted.out()));
  return converted;
}

void require_state(Mat a, Vec vector, std::string_view name) {
  const MPI_Comm comm = comm_of(a);
  if (any_rank(comm, vector == nullptr)) throw InputError("{} is missing", name);
  require_same_ranks(comm, comm_of(vector), name);
  PetscInt size = 0;
  check(VecGetLocalSize(vector, &size));
  if (any_rank(comm, size != owned_rows(a).count))
    throw InputError("{} is not laid out like the rows of A; make it with MatCreateVecs", name);
}

Vector adopt_state(Mat a, Vec vector, std::string_view name) {
  require_state(a, vector, name);
  Vector entries = read(vector);
  if (any_rank(comm_of(a), !entries.allFinite()))
    throw InputError("{} holds NaN or infinity", name);
  return entries;
}

bool is_symmetric(Mat matrix) {
  const Block noise = Random{}.normal_block(owned_rows(matrix), {0, 8});
  const Block image = multiply(matrix, noise);
  const Block skew = image - multiply_transpose(matrix, noise);
  return !any_rank(comm_of(matrix),
                   (skew.rowwise().norm().array() > 1e-12 * image.rowwise().norm().array()).any());
}

// Conjugate gradients cannot solve for noise without meeting any negative curvature there is.
// A mass matrix takes a few dozen steps. Where they do not suffice, the general methods serve.
bool is_evidently_definite(Mat matrix) {
  const MPI_Comm comm = comm_of(matrix);
  const Share rows = owned_rows(matrix);
  Vector scale = Vector::Ones(rows.count);
  if (!is_shell(matrix)) {
    scale = diagonal_of(matrix);
    if (any_rank(comm, (scale.array() <= 0).any())) return false;
    scale = scale.cwiseSqrt().cwiseInverse();
  }
  Vector residual = Random{}.normal_block(rows, {0, 1});
  Vector direction = residual;
  double squares = sum_over(comm, residual.squaredNorm());
  for (int i = 0; i < most_iterations && squares > 1e-14; ++i) {
    const Vector image =
        scale.asDiagonal() * multiply(matrix, Block(scale.asDiagonal() * direction));
    const double curvature = sum_over(comm, direction.dot(image));
    if (!(curvature > 0)) return false;
    residual -= squares / curvature * image;
    const double before = std::exchange(squares, sum_over(comm, residual.squaredNorm()));
    direction = residual + squares / before * direction;
  }
  return squares <= 1e-14;
}

System adopt_system(const Experiment& experiment) {
  System system{.a = adopt_square(experiment.a, experiment.a, "A")};
  const Index states = owned_rows(system.a).count;
  if (global_rows(system.a) == 0) throw InputError("A has no rows");
  system.e = experiment.e != nullptr ? adopt_square(system.a, experiment.e, "E")
                                     : make_identity(system.comm(), states);
  const bool own_solver = experiment.set_up_solver != nullptr;
  if ((is_shell(system.a) || is_shell(system.e)) && !own_solver)
    throw InputError(
        "A or E is a shell, so set_up_solver has to say how to solve with shift E - A");
  system.sensors = adopt_sensors(system.a, experiment.c);
  system.rest = Vector::Zero(states);
  system.definite_e = is_symmetric(system.e) && is_evidently_definite(system.e);
  if (!system.definite_e && !is_shell(system.e) && !is_nonsingular(system.e))
    throw InputError("E is singular; eliminate the constraints and the Dirichlet unknowns");
  system.symmetric = system.definite_e && is_symmetric(system.a);
  system.decaying = system.symmetric && !own_solver && is_negative_semidefinite(system.a);
  return system;
}

Observations adopt_observations(const Experiment& experiment, Index sensors) {
  const std::vector<double>& times = experiment.times;
  const std::vector<double>& noise = experiment.noise_std;
  const MPI_Comm comm = comm_of(experiment.a);
  require_replicated(comm, times, "times");
  require_replicated(comm, experiment.data, "data");
  require_replicated(comm, noise, "noise_std");
  const auto is_increasing = std::ranges::adjacent_find(times, [](double t, double next) {
                               return !(t < next);
                             }) == times.end();
  if (times.empty() || !(times.front() >= 0) || !std::isfinite(times.back()) || !is_increasing)
    throw InputError("times must be finite and increasing, from 0 or later");
  if (std::ssize(experiment.data) != std::ssize(times) * sensors) {
    throw InputError("data has {} values, but {} times of {} sensors make {}",
                     experiment.data.size(), times.size(), sensors, std::ssize(times) * sensors);
  }
  if ((noise.size() != 1 && std::ssize(noise) != sensors) ||
      !std::ranges::all_of(noise, [](double std) { return std > 0 && std::isfinite(std); })) {
    throw InputError("noise_std needs one positive value, or one for each of the {} sensors",
                     sensors);
  }

  Readings readings{.starts = {0}};
  auto value = experiment.data.begin();
  for (const double time : times) {
    for (std::int32_t sensor = 0; sensor < sensors; ++sensor, ++value) {
      if (std::isinf(*value))
        throw InputError("data is infinite at time {:g}; NaN marks a gap", time);
      if (std::isnan(*value)) continue;
      readings.sensor.push_back(sensor);
      readings.values.push_back(*value);
    }
    if (readings.count() == readings.starts.back()) continue;
    readings.times.push_back(time);
    readings.starts.push_back(readings.count());
  }
  if (readings.count() == 0) throw InputError("data holds nothing but gaps");
  const Eigen::Map<const Vector> given(noise.data(), std::ssize(noise));
  return {std::move(readings), {given.replicate(sensors / given.size(), 1)}};
}

}  // namespace backcast
