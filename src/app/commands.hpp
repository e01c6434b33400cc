#pragma once

#include <span>
#include <string>
#include <string_view>

namespace backcast {

class Run;

// Each command is a file of its own.
void run_infer(Run& run);
void run_reduce(Run& run);
void run_compare(Run& run);
void run_simulate(Run& run);
void run_modes(Run& run);
void run_design(Run& run);
void run_consistency(Run& run);

// What infer and simulate turn to for a whole field.
void run_infer_field(Run& run);
void run_simulate_field(Run& run);

struct Command {
  std::string_view name;
  unsigned bit;  ///< of `applies`
  void (*action)(Run&);
  std::string_view purpose;
  std::string_view example;  ///< the options of a typical run
};

std::span<const Command> commands();

/// "infer, reduce" for these bits of `applies`.
std::string command_names(unsigned bits);

/// Throws an InputError that suggests the nearest name.
const Command& find_command(std::string_view name);

}  // namespace backcast
