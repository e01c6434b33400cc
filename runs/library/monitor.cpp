// Answers logs from a saved model, at its probes. Usage: monitor MODEL.h5 LOG.csv
#include <slepcsys.h>

#include <backcast/infer/model_file.hpp>
#include <backcast/model/log_file.hpp>

namespace {

void answer(MPI_Comm comm, const char* model_file, const char* log_file) {
  using namespace backcast;
  const QuietErrors quiet;
  const ReducedModel model = read_model(comm, model_file, /*with_nodes=*/false);
  const Observations log(read_log(comm, log_file, model.sensor_names), model.noise);
  const ProbeFilter filter(comm, model, log);

  const Vector mean = filter.mean(log.values());  // and so for any log with these times and gaps
  for (Index i = 0; i < mean.size(); ++i) {
    check(PetscPrintf(comm, "%s,%.6f,%.6f\n", model.probe_names[i].c_str(), mean[i],
                      filter.std()[i]));
  }
}

}  // namespace

int main(int argc, char** argv) {
  if (argc < 3) return 2;
  PetscCall(SlepcInitialize(&argc, &argv, nullptr, nullptr));
  int status = 0;
  try {
    answer(PETSC_COMM_WORLD, argv[1], argv[2]);
  } catch (const backcast::Error& error) {
    PetscCall(PetscFPrintf(PETSC_COMM_WORLD, stderr, "%s\n", error.what()));
    status = 1;
  }
  PetscCall(SlepcFinalize());
  return status;
}
