#include "process.hpp"

#include <dlfcn.h>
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

void set_default(const char* variable, const char* value) { setenv(variable, value, 0); }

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
  call_if_loaded("omp_set_max_active_levels", 0);  // CHOLMOD names its own thread count
}

// A process that no launcher started needs neither Open MPI's daemon nor a search for networks.
void start_singleton_quickly() {
  if (any_set({"OMPI_COMM_WORLD_SIZE", "PMIX_RANK", "PMI_RANK", "PMI_FD", "SLURM_STEP_ID"})) return;
  set_default("OMPI_MCA_ess_singleton_isolated", "1");
  set_default("OMPI_MCA_pml", "ob1");
  set_default("OMPI_MCA_btl", "self");
}

}  // namespace

void tune_process() {
  use_one_thread();
  start_singleton_quickly();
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
  if (SlepcInitialize(&count, &values, nullptr, nullptr) != PetscErrorCode{}) {
    throw InputError("PETSc could not start with the options that it was given");
  }
}

std::int64_t peak_memory_bytes() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return std::int64_t{1024} * usage.ru_maxrss;
}

}  // namespace backcast
