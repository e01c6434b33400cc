#include <slepcsys.h>

#include <chrono>
#include <cstdio>
#include <thread>

#include "backcast/petsc/comm.hpp"
#include "help.hpp"
#include "process.hpp"
#include "run.hpp"

namespace backcast {
namespace {

enum Status { success = 0, failed_computation = 1, bad_input = 2 };

std::string requested_help(const Arguments& arguments) {
  if (arguments.find("-version") != nullptr) return version_text();
  const bool asked = arguments.find("-help") != nullptr || arguments.find("-h") != nullptr;
  if (arguments.command == "help" || (asked && arguments.command.empty())) return program_help();
  if (arguments.command.empty()) {
    throw InputError("the first argument must be a command; backcast -help lists them");
  }
  return asked ? command_help(find_command(arguments.command)) : "";
}

void run_program(std::span<const std::string> words) {
  const Arguments arguments = parse_arguments(MPI_COMM_WORLD, words);
  if (const std::string help = requested_help(arguments); !help.empty()) {
    if (rank_of(MPI_COMM_WORLD) == 0) fmt::print("{}", help);
    return;
  }
  const Command& command = find_command(arguments.command);
  start_petsc(arguments);
  {
    const QuietErrors quiet;
    Run run(MPI_COMM_WORLD, command, arguments);
    if (command.action == nullptr) throw InputError("{} has not landed yet", command.name);
    command.action(run);
    run.finish();
  }
  check(SlepcFinalize());
}

bool all_ranks_arrive(MPI_Comm comm, std::chrono::seconds patience) {
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Ibarrier(comm, &request);
  const auto deadline = std::chrono::steady_clock::now() + patience;
  int done = 0;
  while (MPI_Test(&request, &done, MPI_STATUS_IGNORE), done == 0) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  return true;
}

// Most errors reach every rank, and rank 0 reports them. After one that does not, the other ranks
// wait in some collective call for ever, so the lowest rank that failed reports it and aborts.
Status fail(MPI_Comm failures, Status status, const char* message) {
  const int rank = rank_of(failures);
  const bool shared = all_ranks_arrive(failures, std::chrono::seconds(5 + std::min(rank, 5)));
  if (rank == 0 || !shared) fmt::print(stderr, "backcast: {}\n", message);
  if (!shared) MPI_Abort(MPI_COMM_WORLD, status);
  return status;
}

}  // namespace
}  // namespace backcast

int main(int argc, char** argv) {
  using namespace backcast;
  tune_process();
  MPI_Init(&argc, &argv);
  MPI_Comm failures = MPI_COMM_NULL;  // carries nothing else, so it works whatever is pending
  MPI_Comm_dup(MPI_COMM_WORLD, &failures);
  Status status = success;
  try {
    run_program(std::vector<std::string>(argv + 1, argv + argc));
  } catch (const InputError& error) {
    status = fail(failures, bad_input, error.what());
  } catch (const std::bad_alloc&) {
    status =
        fail(failures, failed_computation, "out of memory; use more nodes or a smaller problem");
  } catch (const std::exception& error) {
    status = fail(failures, failed_computation, error.what());
  }
  MPI_Comm_free(&failures);
  MPI_Finalize();
  return status;
}
