#include "commands.hpp"

#include <fmt/ranges.h>

#include <vector>

#include "backcast/petsc/error.hpp"
#include "option_table.hpp"
#include "spelling.hpp"

namespace backcast {
namespace {

constexpr Command all_commands[] = {
    {"infer", applies::infer, run_infer,
     "Infer the initial state and its uncertainty from later readings",
     "-mesh part.msh -sensors sensors.csv -data log.csv -noise_std 0.01 -prior_scale 10"},
    {"reduce", applies::reduce, run_reduce,
     "Find the informed directions or a balanced model, before any readings",
     "-box 64,64 -sensors sensors.csv -times 0.02:0.02:2 -noise_std 0.01 -prior_scale 10"},
    {"compare", applies::compare, run_compare,
     "Measure every method at each rank against the exact posterior",
     "-system heat.mat -times 0.1:0.1:10 -noise_std 0.01 -prior_type spinup -rank 20"},
    {"simulate", applies::simulate, run_simulate,
     "Draw an initial state and make noisy readings of it",
     "-box 64,64 -sensors sensors.csv -times 0.02:0.02:2 -noise_std 0.01 -prior_scale 10"},
    {"modes", applies::modes, run_modes, "Compute the lowest eigenpairs of the diffusion operator",
     "-mesh part.msh -modes 20"},
    {"design", applies::design, run_design, "Choose the most informative sensor positions",
     "-box 64,64 -candidates spots.csv -count 8 -times 0.02:0.02:2 -noise_std 0.01 "
     "-prior_scale 10"},
    {"consistency", applies::consistency, run_consistency,
     "Follow the error of the MAP estimate as the noise vanishes",
     "-box 64,64 -time 0.05 -noise_exponent 1.5"},
};

}  // namespace

std::span<const Command> commands() { return all_commands; }

std::string command_names(unsigned bits) {
  std::vector<std::string_view> names;
  for (const Command& command : all_commands) {
    if ((bits & command.bit) != 0) names.push_back(command.name);
  }
  return fmt::format("{}", fmt::join(names, ", "));
}

const Command& find_command(std::string_view name) {
  std::vector<std::string_view> names;
  for (const Command& command : all_commands) {
    if (command.name == name) return command;
    names.push_back(command.name);
  }
  throw InputError("there is no command '{}'; {}", name,
                   suggest(name, names).value_or("backcast -help lists the commands"));
}

}  // namespace backcast
