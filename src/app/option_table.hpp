#pragma once

#include <span>
#include <string_view>

namespace backcast {

/// One bit for each command, so that an option can name those it applies to.
namespace applies {
enum : unsigned {
  infer = 1,
  reduce = 2,
  compare = 4,
  simulate = 8,
  modes = 16,
  design = 32,
  consistency = 64,
  all = 127,
};
}  // namespace applies

struct OptionSpec {
  std::string_view name;      ///< with its dash
  std::string_view hint;      ///< the form of the value; "a|b" lists choices; empty for a switch
  std::string_view help;      ///< one line
  unsigned commands;          ///< bits of `applies`
  std::string_view fallback;  ///< the default, as the user would write it; empty for none
};

struct OptionGroup {
  std::string_view title;
  std::span<const OptionSpec> options;
};

/// Every option of the program. Checking, -help and docs/options.md all come from it.
std::span<const OptionGroup> option_groups();

/// Null for a name that is not in the table.
const OptionSpec* find_option(std::string_view name);

}  // namespace backcast
