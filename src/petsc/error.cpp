#include "backcast/petsc/error.hpp"

#include <new>
#include <string>

#include "backcast/petsc/comm.hpp"

namespace backcast {
namespace {

// What the innermost failing call left for check().
struct Pending {
  std::exception_ptr exception;
  std::string message;
};

Pending& pending() {
  thread_local Pending state;
  return state;
}

PetscErrorCode remember(MPI_Comm /*comm*/, int /*line*/, const char* function, const char* /*file*/,
                        PetscErrorCode code, PetscErrorType type, const char* message,
                        void* /*context*/) {
  if (type == PETSC_ERROR_INITIAL) {
    pending().message = fmt::format("{} (in {})", message != nullptr ? message : "PETSc failed",
                                    function != nullptr ? function : "PETSc");
  }
  return code;
}

}  // namespace

void check(PetscErrorCode code) {
  if (code == PetscErrorCode{}) return;
  const Pending cause = std::exchange(pending(), {});
  if (cause.exception) std::rethrow_exception(cause.exception);
  if (code == PETSC_ERR_ARG_UNKNOWN_TYPE || code == PETSC_ERR_USER_INPUT) {
    throw InputError("{}", cause.message);
  }
  throw ComputeError("PETSc error {}: {}", static_cast<int>(code), cause.message);
}

void together(MPI_Comm comm, const std::function<void()>& work) {
  int culprit = rank_of(comm);
  int bad_input = 0;
  std::string message;
  try {
    work();
    culprit = size_of(comm);
  } catch (const InputError& error) {
    bad_input = 1;
    message = error.what();
  } catch (const std::bad_alloc&) {
    message = "out of memory; use more nodes or a smaller problem";
  } catch (const std::exception& error) {
    message = error.what();
  }
  culprit = min_over(comm, culprit);
  if (culprit == size_of(comm)) return;
  broadcast(comm, std::span(&bad_input, 1), culprit);
  broadcast_resizing(comm, message, culprit);
  if (bad_input != 0) throw InputError("{}", message);
  throw ComputeError("{}", message);
}

void on_root(MPI_Comm comm, const std::function<void()>& work) {
  together(comm, [&] {
    if (rank_of(comm) == 0) work();
  });
}

PetscErrorCode park(std::exception_ptr error) noexcept {
  pending().exception = std::move(error);
  return PETSC_ERR_LIB;
}

QuietErrors::QuietErrors() { check(PetscPushErrorHandler(remember, nullptr)); }

QuietErrors::~QuietErrors() { (void)PetscPopErrorHandler(); }

}  // namespace backcast
