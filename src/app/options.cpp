#include "options.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <optional>

#include "backcast/petsc/ledger.hpp"
#include "backcast/storage/matrix_file.hpp"
#include "option_table.hpp"
#include "spelling.hpp"

namespace backcast {
namespace {

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> parts(1);
  for (const char c : text) {
    if (c == separator) {
      parts.emplace_back();
    } else if (c != ' ' || !parts.back().empty()) {
      parts.back() += c;
    }
  }
  for (std::string& part : parts) part.erase(part.find_last_not_of(' ') + 1);
  return parts;
}

bool among(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

// The options of PETSc's and SLEPc's objects are named [prefix_]class_setting.
bool is_for_petsc_object(std::string_view name) {
  const std::vector<std::string> words = split(name.substr(1), '_');
  return std::any_of(words.begin(), words.end() - 1, [](const std::string& word) {
    return among(word, {"ksp", "pc", "eps", "svd", "ts", "st", "mat", "vec", "bv", "ds", "snes",
                        "dm", "sf", "viewer", "petscpartitioner", "matstash", "matptap"});
  });
}

bool is_for_petsc_finalize(std::string_view name) {
  return among(split(name.substr(1), '_').front(),
               {"log", "malloc", "memory", "options", "objects", "citations"}) &&
         name != "-log" && !name.starts_with("-options_fi");
}

void refuse_unless_for_petsc(const std::string& name, const std::string& place,
                             const Command& command) {
  if (const OptionSpec* option = find_option(name)) {
    throw InputError("{}{} does not apply to {}, only to {}; remove it", place, name, command.name,
                     command_names(option->commands));
  }
  if (is_for_petsc_object(name) || is_for_petsc_finalize(name)) return;
  std::vector<std::string_view> names{"-options_file", "-help"};
  for (const OptionGroup& group : option_groups()) {
    for (const OptionSpec& option : group.options) names.push_back(option.name);
  }
  throw InputError("{}there is no option {}; {}", place, name,
                   suggest(name, names)
                       .value_or(fmt::format("backcast {} -help lists the options", command.name)));
}

const OptionSpec& spec_of(std::string_view name) {
  const OptionSpec* option = find_option(name);
  if (option == nullptr) throw std::logic_error(fmt::format("{} is not in the table", name));
  return *option;
}

template <class T>
std::optional<T> parse_whole(std::string_view word) {
  if (word.starts_with('+') && !word.starts_with("+-")) word.remove_prefix(1);
  T value{};
  const auto [end, error] = std::from_chars(word.begin(), word.end(), value);
  if (error != std::errc{} || end != word.end()) return std::nullopt;
  return value;
}

// The options in PETSc's database that nothing has asked for yet.
std::vector<std::string> unused_options() {
  PetscInt count = 0;
  char** names = nullptr;
  char** values = nullptr;
  check(PetscOptionsLeftGet(nullptr, &count, &names, &values));
  std::vector<std::string> result;
  for (const char* name : std::span(names, count)) result.push_back(fmt::format("-{}", name));
  check(PetscOptionsLeftRestore(nullptr, &count, &names, &values));
  return result;
}

}  // namespace

Options::Options(const Command& command, Arguments arguments)
    : command_(&command), arguments_(std::move(arguments)), inputs_(arguments_.case_files) {
  for (const Setting& setting : arguments_.settings) {
    if (find_option(setting.name) == nullptr) continue;
    check(PetscOptionsSetValue(nullptr, setting.name.c_str(), setting.value.c_str()));
  }
  std::vector<std::string> for_others;  // a case file may serve every command
  for (const std::string& name : unused_options()) {
    const Setting* setting = arguments_.find(name);
    const OptionSpec* option = find_option(name);
    if (option == nullptr || !applies(name)) {
      // PETSC_OPTIONS and .petscrc serve other programs too, so they may hold any name.
      if (setting == nullptr) continue;
      if (option != nullptr && !setting->file.empty()) {
        for_others.push_back(name);
      } else {
        refuse_unless_for_petsc(name, place(name), command);
      }
      continue;
    }
    const char* value = nullptr;
    check(PetscOptionsFindPair(nullptr, nullptr, name.c_str(), &value, nullptr));
    given_[name] = value != nullptr ? value : "";
  }
  if (for_others.empty()) return;
  note(fmt::format("The case file's {} did not apply to {}.", fmt::join(for_others, ", "),
                   command.name));
}

bool Options::has(std::string_view name) const { return given_.contains(spec_of(name).name); }

bool Options::applies(std::string_view name) const {
  return (spec_of(name).commands & command_->bit) != 0;
}

std::string Options::text(std::string_view name) {
  const OptionSpec& option = spec_of(name);
  std::string value(has(name) ? given_.find(name)->second : option.fallback);
  if (value.empty() && has(name)) {
    throw InputError("{}{} needs a value: {} {}", place(name), name, name, option.hint);
  }
  if (value.empty()) {
    throw InputError("{} needs {} {} ({})", command_->name, name, option.hint, option.help);
  }
  return read_[std::string(name)] = value;
}

std::string Options::choice(std::string_view name) {
  const std::vector<std::string> choices = split(spec_of(name).hint, '|');
  const std::string value = text(name);
  for (const std::string& candidate : choices) {
    if (strcasecmp(candidate.c_str(), value.c_str()) == 0) return candidate;
  }
  throw invalid(name, fmt::format("choose one of {}", fmt::join(choices, ", ")));
}

bool Options::flag(std::string_view name) {
  if (!has(name)) return false;
  const std::string& value = given_.find(name)->second;
  PetscBool on = PETSC_TRUE;
  if (!value.empty() && PetscOptionsStringToBool(value.c_str(), &on) != PetscErrorCode{}) {
    throw invalid(name, "expected true or false, or no value");
  }
  read_[std::string(name)] = on == PETSC_TRUE ? "true" : "false";
  return on == PETSC_TRUE;
}

double Options::number(std::string_view name, Sign sign) {
  return to_number(name, text(name), sign);
}

std::int64_t Options::integer(std::string_view name, std::int64_t least, std::int64_t most) {
  return to_integer(name, text(name), least, most);
}

std::vector<std::string> Options::list(std::string_view name, char separator) {
  std::vector<std::string> items = split(text(name), separator);
  if (std::ranges::any_of(items, &std::string::empty)) {
    throw invalid(name, fmt::format("an item is missing; write {}", spec_of(name).hint));
  }
  return items;
}

std::vector<double> Options::numbers(std::string_view name, Sign sign, char separator) {
  std::vector<double> values;
  for (const std::string& item : list(name, separator)) {
    values.push_back(to_number(name, item, sign));
  }
  return values;
}

std::vector<std::int64_t> Options::integers(std::string_view name, std::int64_t least,
                                            std::int64_t most) {
  std::vector<std::int64_t> values;
  for (const std::string& item : list(name)) values.push_back(to_integer(name, item, least, most));
  return values;
}

std::filesystem::path Options::path(std::string_view name) {
  std::filesystem::path result = text(name);
  if (const Setting* setting = arguments_.find(name)) result = setting->file.parent_path() / result;
  read_[std::string(name)] = std::filesystem::absolute(result);
  return result;
}

std::filesystem::path Options::input(std::string_view name) {
  inputs_.push_back(file_of(path(name)));
  return path(name);
}

std::vector<std::filesystem::path> Options::inputs(std::string_view name) {
  const std::filesystem::path whole = path(name);
  if (std::filesystem::exists(whole)) return {inputs_.emplace_back(whole)};
  const Setting* setting = arguments_.find(name);
  std::vector<std::filesystem::path> files;
  std::vector<std::string> absolute;
  for (const std::string& part : list(name)) {
    files.push_back(inputs_.emplace_back(setting != nullptr ? setting->file.parent_path() / part
                                                            : std::filesystem::path(part)));
    absolute.push_back(std::filesystem::absolute(files.back()));
  }
  read_[std::string(name)] = fmt::format("{}", fmt::join(absolute, ","));
  return files;
}

void Options::let_override(std::string_view name, std::string_view other) {
  const Setting* winner = arguments_.find(name);
  const Setting* loser = arguments_.find(other);
  if (winner != nullptr && loser != nullptr && winner->file.empty() && !loser->file.empty()) {
    given_.erase(std::string(other));
  }
}

InputError Options::invalid(std::string_view name, std::string_view problem) const {
  return InputError("{}{} {}: {}", place(name), name,
                    has(name) ? given_.find(name)->second : spec_of(name).fallback, problem);
}

void Options::refuse_unread() const {
  for (const auto& [name, value] : given_) {
    if (read_.contains(name)) continue;
    throw InputError("{}{} has no effect with the other options of this run; remove it",
                     place(name), name);
  }
}

Options::Values Options::in_force() const {
  Values values = read_;
  for (const Setting& setting : arguments_.settings) {
    if (find_option(setting.name) == nullptr) values[setting.name] = setting.value;
  }
  return values;
}

std::vector<std::string> Options::unused_by_petsc() const {
  std::vector<std::string> names = unused_options();
  std::erase_if(names, [&](const std::string& name) {
    return arguments_.find(name) == nullptr || !is_for_petsc_object(name);
  });
  return names;
}

std::string Options::place(std::string_view name) const {
  const Setting* setting = arguments_.find(name);
  return setting != nullptr ? setting->place() : "";
}

double Options::to_number(std::string_view name, std::string_view word, Sign sign) const {
  const double value = parse_whole<double>(word).value_or(NAN);
  if (!std::isfinite(value)) throw invalid(name, fmt::format("'{}' is not a finite number", word));
  if (sign == Sign::positive && value <= 0) throw invalid(name, "it must be positive");
  if (sign == Sign::non_negative && value < 0) throw invalid(name, "it must not be negative");
  return value;
}

std::int64_t Options::to_integer(std::string_view name, std::string_view word, std::int64_t least,
                                 std::int64_t most) const {
  const std::optional<std::int64_t> value = parse_whole<std::int64_t>(word);
  if (value && *value >= least && *value <= most) return *value;
  throw invalid(name, most == unlimited
                          ? fmt::format("expected a whole number, {} or more", least)
                          : fmt::format("expected a whole number from {} to {}", least, most));
}

}  // namespace backcast
