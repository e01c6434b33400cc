#include "failure.hpp"

#include <sys/time.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <cstdio>
#include <thread>

#include "backcast/petsc/comm.hpp"
#include "backcast/petsc/error.hpp"

namespace backcast {
namespace {

enum Status { success = 0, failed_computation = 1, bad_input = 2 };

constexpr int patience_seconds = 4;

// Some destructors are collective, so a rank that throws alone may never reach a catch block.
// This runs once a second, and ends a rank that stays in mid-throw; the launcher ends the others.
void end_if_stuck_unwinding(int /*signal*/) {
  static thread_local int seconds = 0;
  seconds = std::uncaught_exceptions() > 0 ? seconds + 1 : 0;
  if (seconds <= 3 * patience_seconds) return;
  constexpr std::string_view message =
      "backcast: a rank failed on its own, most likely for lack of memory; use more nodes, or "
      "one rank to see the cause\n";
  [[maybe_unused]] const auto written = ::write(STDERR_FILENO, message.data(), message.size());
  _exit(failed_computation);
}

void watch_for_stuck_unwinding() {
  struct sigaction action {};
  action.sa_handler = end_if_stuck_unwinding;
  action.sa_flags = SA_RESTART;
  sigaction(SIGALRM, &action, nullptr);
  const itimerval every_second{{1, 0}, {1, 0}};
  setitimer(ITIMER_REAL, &every_second, nullptr);
}

bool all_ranks_arrive(MPI_Comm comm, std::chrono::seconds patience) {
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Ibarrier(comm, &request);
  const auto deadline = std::chrono::steady_clock::now() + patience;
  int done = 0;
  while (done == 0 && std::chrono::steady_clock::now() < deadline) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
    MPI_Test(&request, &done, MPI_STATUS_IGNORE);
  }
  return done != 0;
}

// Most errors reach every rank, and rank 0 reports them. After one that does not, the other ranks
// wait in some collective call for ever, so a rank that failed aborts. Low ranks go first, so that
// one message appears.
Status fail(MPI_Comm failures, Status status, const char* message) {
  const int rank = rank_of(failures);
  const bool shared =
      all_ranks_arrive(failures, std::chrono::seconds(patience_seconds + std::min(rank, 3) * 2));
  if (rank == 0 || !shared) fmt::print(stderr, "backcast: {}\n", message);
  if (!shared) MPI_Abort(MPI_COMM_WORLD, status);
  return status;
}

}  // namespace

int exit_status_of(const std::function<void()>& work) {
  MPI_Comm failures = MPI_COMM_NULL;  // carries nothing else, so it works whatever is pending
  MPI_Comm_dup(MPI_COMM_WORLD, &failures);
  if (size_of(failures) > 1) watch_for_stuck_unwinding();
  Status status = success;
  try {
    work();
  } catch (const InputError& error) {
    status = fail(failures, bad_input, error.what());
  } catch (const std::bad_alloc&) {
    status =
        fail(failures, failed_computation, "out of memory; use more nodes or a smaller problem");
  } catch (const std::exception& error) {
    status = fail(failures, failed_computation, error.what());
  }
  MPI_Comm_free(&failures);
  return status;
}

}  // namespace backcast
