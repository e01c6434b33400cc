#include "backcast/petsc/comm.hpp"
#include "failure.hpp"
#include "help.hpp"
#include "process.hpp"
#include "run.hpp"

namespace backcast {
namespace {

std::string requested_help(const Arguments& arguments) {
  if (arguments.find("-version") != nullptr) return version_text();
  const Setting* help = arguments.find("-help");
  if (help != nullptr && help->value == "markdown") return options_page();
  const bool asked = help != nullptr || arguments.find("-h") != nullptr;
  if (arguments.command == "help" || (asked && arguments.command.empty())) return program_help();
  if (arguments.command.empty()) {
    throw InputError("the first argument must be a command; backcast -help lists them");
  }
  return asked ? command_help(find_command(arguments.command)) : "";
}

void run_program(const std::vector<std::string>& words) {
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
    command.action(run);
    run.finish();
  }
  stop_petsc();
}

}  // namespace
}  // namespace backcast

int main(int argc, char** argv) {
  backcast::tune_process();
  MPI_Init(&argc, &argv);
  const int status = backcast::exit_status_of([&] {
    backcast::run_program({argv + 1, argv + argc});
  });
  MPI_Finalize();
  return status;
}
