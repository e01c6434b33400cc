// The benchmark's work through the library, on one rank. It prints one line of JSON.
//   library_benchmark PLATE_FOLDER infer CELLS | filter MODEL LOG | slepc CELLS MODES
#include <slepceps.h>

#include <iostream>
#include <nlohmann/json.hpp>

#include "backcast/backcast.hpp"
#include "backcast/infer/model_file.hpp"
#include "backcast/model/heat_model.hpp"
#include "backcast/model/log_file.hpp"
#include "backcast/model/site_file.hpp"

namespace backcast {
namespace {

HeatModel plate(const std::filesystem::path& folder, std::int64_t cells) {
  return make_heat_model(box_mesh(PETSC_COMM_WORLD, {{cells, cells}}), {.diffusivity = 0.05},
                         read_sites(PETSC_COMM_WORLD, folder / "sensors.csv").sites);
}

nlohmann::json infer(const std::filesystem::path& folder, const HeatModel& model) {
  const System& system = model.system;
  const Readings log = read_log(system.comm(), folder / "data.csv", system.sensor_names);
  const OwnedMat c = make_sparse(system.comm(), system.sensors.local);
  const Inference posterior({.a = system.a,
                             .e = system.e,
                             .c = c,
                             .times = log.times,
                             .data = log.values,
                             .noise_std = {0.01},
                             .prior = PowerCovariance{.scale = 10 * 0.05}});
  OwnedVec mean;
  OwnedVec std;
  check(MatCreateVecs(system.a, mean.out(), std.out()));
  posterior.mean(mean);
  const double std_error = posterior.standard_deviation(std);
  return {{"unknowns", global_rows(system.a)},
          {"tau", posterior.spectrum()},
          {"error_estimates", {{"mean", posterior.errors().mean}, {"std", std_error}}}};
}

nlohmann::json filter(const std::string& model_file, const std::string& log_file) {
  constexpr int logs = 1000;
  const ReducedModel model = read_model(PETSC_COMM_WORLD, model_file, false);
  const Observations log(read_log(PETSC_COMM_WORLD, log_file, model.sensor_names), model.noise);
  const ProbeFilter probes(PETSC_COMM_WORLD, model, log);
  double sum = 0;
  const double start = MPI_Wtime();
  for (int i = 1; i <= logs; ++i) sum += probes.mean(i * log.values())[0];
  return {{"seconds_per_log", (MPI_Wtime() - start) / logs}, {"sum", sum}};
}

// The peer of the command modes: shift-and-invert Krylov-Schur as it comes, on CHOLMOD.
nlohmann::json slepc_modes(const Diffusion& diffusion, int count) {
  Owned<EPS, EPSDestroy> eps;
  check(PetscOptionsInsertString(nullptr,
                                 "-eps_target 0 -st_type sinvert -st_pc_type cholesky "
                                 "-st_pc_factor_mat_solver_type cholmod"));
  check(EPSCreate(PETSC_COMM_WORLD, eps.out()));
  check(EPSSetOperators(eps, diffusion.stiffness, diffusion.mass));
  check(EPSSetProblemType(eps, EPS_GHEP));
  check(EPSSetDimensions(eps, count, PETSC_DEFAULT, PETSC_DEFAULT));
  check(EPSSetFromOptions(eps));
  check(EPSSolve(eps));
  PetscInt converged = 0;
  check(EPSGetConverged(eps, &converged));
  if (converged < count) throw ComputeError("SLEPc found {} of {} modes", converged, count);
  return {{"unknowns", global_rows(diffusion.mass)}};
}

nlohmann::json run(const std::vector<std::string>& words) {
  const std::string& task = words.at(2);
  if (task == "filter") return filter(words.at(3), words.at(4));
  const HeatModel model = plate(words[1], std::stoi(words.at(3)));
  if (task == "slepc") return slepc_modes(model.diffusion, std::stoi(words.at(4)));
  return infer(words[1], model);
}

}  // namespace
}  // namespace backcast

int main(int argc, char** argv) {
  PetscCall(SlepcInitialize(&argc, &argv, nullptr, nullptr));
  std::cout << backcast::run({argv, argv + argc}) << '\n';
  return SlepcFinalize();
}
