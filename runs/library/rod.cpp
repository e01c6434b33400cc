// A PETSc code with its own matrices infers how warm a rod was, from three thermometers.
#include <backcast/backcast.hpp>
#include <cmath>
#include <cstdio>
#include <numbers>

namespace {

using backcast::check;

constexpr PetscInt nodes = 999;
constexpr PetscInt sensor_nodes[] = {199, 449, 849};
constexpr double h = 1.0 / (nodes + 1);

// A solution of u_t = u_xx that is zero at both ends.
double temperature(PetscInt node, double t) {
  const double pi = std::numbers::pi;
  const double x = h * static_cast<double>(node + 1);
  return std::exp(-pi * pi * t) * std::sin(pi * x) +
         0.5 * std::exp(-4 * pi * pi * t) * std::sin(2 * pi * x);
}

template <class Entry>
backcast::OwnedMat assemble(PetscInt rows, Entry entry) {
  backcast::OwnedMat matrix;
  check(MatCreateAIJ(PETSC_COMM_WORLD, PETSC_DECIDE, PETSC_DECIDE, rows, nodes, 3, nullptr, 3,
                     nullptr, matrix.out()));
  PetscInt first = 0;
  PetscInt end = 0;
  check(MatGetOwnershipRange(matrix, &first, &end));
  for (PetscInt i = first; i < end; ++i) {
    for (PetscInt j = 0; j < nodes; ++j) {
      if (entry(i, j) != 0) check(MatSetValue(matrix, i, j, entry(i, j), INSERT_VALUES));
    }
  }
  check(MatAssemblyBegin(matrix, MAT_FINAL_ASSEMBLY));
  check(MatAssemblyEnd(matrix, MAT_FINAL_ASSEMBLY));
  return matrix;
}

// Returns whether the truth lies within three standard deviations everywhere.
bool infer() {
  const auto a = assemble(
      nodes, [](PetscInt i, PetscInt j) { return (i == j ? -2 : std::abs(i - j) == 1) / h; });
  const auto e = assemble(
      nodes, [](PetscInt i, PetscInt j) { return (i == j ? 4 : std::abs(i - j) == 1) * h / 6; });
  const auto c =
      assemble(3, [](PetscInt i, PetscInt j) { return j == sensor_nodes[i] ? 1.0 : 0.0; });

  backcast::Experiment experiment{.a = a, .e = e, .c = c, .noise_std = {0.001}};
  experiment.prior = backcast::PowerCovariance{.scale = 10, .exponent = 2};
  for (int step = 1; step <= 50; ++step) {
    experiment.times.push_back(0.002 * step);
    for (const PetscInt node : sensor_nodes)
      experiment.data.push_back(temperature(node, 0.002 * step));
  }

  const backcast::Inference posterior(experiment);
  backcast::OwnedVec mean;
  backcast::OwnedVec std;
  check(MatCreateVecs(a, mean.out(), std.out()));
  posterior.mean(mean);
  posterior.standard_deviation(std);

  PetscInt first = 0;
  PetscInt end = 0;
  check(VecGetOwnershipRange(mean, &first, &end));
  bool covered = true;
  for (PetscInt node = first; node < end; ++node) {
    double value = 0;
    double spread = 0;
    check(VecGetValues(mean, 1, &node, &value));
    check(VecGetValues(std, 1, &node, &spread));
    covered = covered && std::abs(value - temperature(node, 0)) < 3 * spread && spread < 0.05;
    if (node == nodes / 2)
      std::printf("The middle was at %.4f +- %.4f; the truth is 1.\n", value, spread);
  }
  return covered;
}

}  // namespace

int main(int argc, char** argv) {
  PetscCall(PetscInitialize(&argc, &argv, nullptr, nullptr));
  bool covered = false;
  try {
    covered = infer();
  } catch (const backcast::Error& error) {
    PetscCall(PetscFPrintf(PETSC_COMM_WORLD, stderr, "%s\n", error.what()));
  }
  PetscCall(PetscFinalize());
  return covered ? 0 : 1;
}
