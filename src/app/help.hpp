#pragma once

#include <string>

#include "commands.hpp"

namespace backcast {

std::string version_text();
std::string program_help();
std::string command_help(const Command& command);

/// The page docs/options.md.
std::string options_page();

}  // namespace backcast
