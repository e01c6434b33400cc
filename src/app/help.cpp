#include "help.hpp"

#include <fmt/format.h>

#include "option_table.hpp"

namespace backcast {
namespace {

std::string help_line(const OptionSpec& option) {
  constexpr std::size_t width = 27;
  std::string usage = fmt::format("{} {}", option.name, option.hint);
  if (usage.size() > width) usage += "\n" + std::string(width + 2, ' ');
  return fmt::format("  {:{}}  {}{}\n", usage, width, option.help,
                     option.fallback.empty() ? "" : fmt::format(" [{}]", option.fallback));
}

std::string markdown_row(const OptionSpec& option) {
  const auto cell = [](std::string_view text, std::string_view quote) {
    std::string escaped;
    for (const char c : text) escaped += c == '|' ? "\\|" : std::string(1, c);
    return text.empty() ? "" : fmt::format("{0}{1}{0}", quote, escaped);
  };
  const std::string usage =
      fmt::format("{}{}{}", option.name, option.hint.empty() ? "" : " ", option.hint);
  return fmt::format("| {} | {} | {} | {} |\n", cell(usage, "`"), cell(option.help, ""),
                     cell(option.fallback, "`"),
                     option.commands == applies::all ? "all" : command_names(option.commands));
}

}  // namespace

std::string version_text() { return "backcast " BACKCAST_VERSION "\n"; }

std::string program_help() {
  std::string text =
      "backcast infers the initial state of a linear system from later measurements.\n\n"
      "Usage: [mpirun -n N] backcast COMMAND [-options_file case.yaml] [options]\n\nCommands\n";
  for (const Command& command : commands()) {
    text += fmt::format("  {:13}{}\n", command.name, command.purpose);
  }
  return text + "\nbackcast COMMAND -help lists a command's options; -version gives the version.\n";
}

std::string command_help(const Command& command) {
  std::string text = fmt::format("{}.\n\nExample: backcast {} {}\n", command.purpose, command.name,
                                 command.example);
  for (const OptionGroup& group : option_groups()) {
    std::string lines;
    for (const OptionSpec& option : group.options) {
      if ((option.commands & command.bit) != 0) lines += help_line(option);
    }
    if (!lines.empty()) text += fmt::format("\n{}\n{}", group.title, lines);
  }
  return text +
         "\nDefaults are in brackets. -options_file FILE reads options from a YAML or plain file.\n"
         "The options of PETSc and SLEPc (-ksp_*, -eps_*, -ts_*, -log_view, ...) work too.\n";
}

std::string options_page() {
  std::string text =
      "# Options\n\n`backcast -help markdown > docs/options.md` writes this page from the "
      "program's "
      "own table.\n[Running](running.md) covers case files and the options of PETSc and SLEPc.\n";
  for (const OptionGroup& group : option_groups()) {
    text += fmt::format("\n## {}\n\n| option | meaning | default | commands |\n|---|---|---|---|\n",
                        group.title);
    for (const OptionSpec& option : group.options) text += markdown_row(option);
  }
  return text;
}

}  // namespace backcast
