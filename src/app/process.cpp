#include "process.hpp"

#include <dlfcn.h>
#include <malloc.h>
#include <slepcsys.h>
#include <sys/resource.h>

#include <algorithm>
#include <cstdlib>

#include "backcast/petsc/error.hpp"
#include "option_table.hpp"

namespace backcast {
namespace {

bool any_set(std::initializer_list<const char*> variables) {
  return std::ranges::any_of(variables, [](const char* name) { return std::getenv(name); });
}

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

void set_default(const char* name, const char* value) { setenv(name, value, 0); }

// Calls a function of whichever BLAS or OpenMP runtime is loaded, if it has one of this name.
void call_if_loaded(const char* function, int argument) {
  if (void* address = dlsym(RTLD_DEFAULT, function)) {
    reinterpret_cast<void (*)(int)>(address)(argument);
  }
}

// The ranks already fill the cores. The runtimes read the environment when they are loaded,
// which is too early for setenv.
void use_one_thread() {
  if (any_set({"OMP_NUM_THREADS"})) return;
  if (!any_set({"OPENBLAS_NUM_THREADS"})) call_if_loaded("openblas_set_num_threads", 1);
  if (!any_set({"MKL_NUM_THREADS"})) call_if_loaded("MKL_Set_Num_Threads", 1);
  call_if_loaded("omp_set_num_threads",
                 1);  // or an OpenMP OpenBLAS waits for threads that never come
  call_if_loaded("omp_set_max_active_levels", 0);  // CHOLMOD names its own thread count
}

// Blocks of the mesh's size come and go at every step, and the system would clear each afresh.
void reuse_freed_memory() {
  if (any_set({"MALLOC_MMAP_MAX_", "MALLOC_TRIM_THRESHOLD_"})) return;
  mallopt(M_MMAP_MAX, 0);
  mallopt(M_TRIM_THRESHOLD, -1);
}

// On a workstation Open MPI spends 0.2 s looking for networks that it will not use, and as long
// again starting a daemon for a lone process. Any sign of a cluster or of the user's own settings
// leaves it alone.
void start_mpi_quickly() {
  std::error_code ignored;
  if (any_set({"SLURM_JOB_ID", "PBS_JOBID", "LSB_JOBID", "PE_HOSTFILE", "FLUX_JOB_ID", "PMI_RANK",
               "OMPI_MCA_mtl", "OMPI_MCA_mca_base_envar_file_prefix"}) ||
      std::filesystem::exists(variable("HOME") + "/.openmpi", ignored) ||
      variable("OMPI_COMM_WORLD_SIZE") != variable("OMPI_COMM_WORLD_LOCAL_SIZE")) {
    return;
  }
  const bool lone = !any_set({"PMIX_RANK"});
  if (lone) set_default("OMPI_MCA_ess_singleton_isolated", "1");
  // Such processes would share a scratch folder, which one that ends removes under one that starts.
  if (lone) set_default("OMPI_MCA_orte_create_session_dirs", "0");
  if (lone) set_default("OMPI_MCA_sharedfp", "^sm");
  if (lone || any_set({"OMPI_COMM_WORLD_SIZE"})) set_default("OMPI_MCA_pml", "ob1");
}

// Text is char or const char, as PETSc declares it.
template <class Text>
std::string last_error_message(PetscErrorCode (*lookup)(PetscErrorCode, const char**, Text**),
                               PetscErrorCode code) {
  Text* message = nullptr;
  (void)lookup(code, nullptr, &message);
  return message != nullptr ? message : "";
}

// No error handler can be in place while PETSc starts or stops, so its traceback is muted.
void without_traceback(const std::function<PetscErrorCode()>& call) {
  const auto print = std::exchange(PetscErrorPrintf, PetscErrorPrintfNone);
  const PetscErrorCode code = call();
  PetscErrorPrintf = print;
  if (code != PetscErrorCode{}) {
    throw InputError("PETSc refused one of its own options: {}",
                     last_error_message(PetscErrorMessage, code));
  }
}

}  // namespace

void tune_process() {
  use_one_thread();
  reuse_freed_memory();
  start_mpi_quickly();
}

void start_petsc(const Arguments& arguments) {
  // PETSc keeps these pointers. Its signal handler would answer a job's time limit with a
  // traceback.
  static std::vector<std::string> words{"backcast", "-no_signal_handler"};
  static std::vector<char*> pointers;
  for (const Setting& setting : arguments.settings) {
    if (find_option(setting.name) != nullptr) continue;
    words.push_back(setting.name);
    if (!setting.value.empty()) words.push_back(setting.value);
  }
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  int count = static_cast<int>(words.size());
  char** values = pointers.data();
  without_traceback([&] { return SlepcInitialize(&count, &values, nullptr, nullptr); });
}

void stop_petsc() { without_traceback(SlepcFinalize); }

std::int64_t peak_memory_bytes() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return std::int64_t{1024} * usage.ru_maxrss;
}

}  // namespace backcast
