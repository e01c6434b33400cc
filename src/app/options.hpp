#pragma once

#include <cstdint>
#include <filesystem>
#include <limits>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "arguments.hpp"
#include "backcast/petsc/error.hpp"
#include "commands.hpp"

namespace backcast {

/// The numbers that an option accepts. None accepts NaN or infinity.
enum class Sign { any, non_negative, positive };

/// Strict, typed access to the options of option_table.cpp in PETSc's database. Names carry
/// their dash. A getter returns the user's value or else the table's default, and throws an
/// InputError that names the option if there is neither, or if the value is malformed. All ranks
/// see the same values, so they throw together.
class Options {
 public:
  using Values = std::map<std::string, std::string, std::less<>>;
  static constexpr std::int64_t unlimited = std::numeric_limits<std::int64_t>::max();

  /// Refuses an option that is misspelt or that does not apply to the command.
  Options(const Command& command, Arguments arguments);

  /// Whether the user gave the option. Asking does not count as reading it.
  bool has(std::string_view name) const;

  /// Whether the command takes the option.
  bool applies(std::string_view name) const;

  /// Forgets the other option if it comes from a case file and this one from the command line.
  void let_override(std::string_view name, std::string_view other);

  /// Gives an option a value, as if the user had.
  void supply(const std::string& name, const std::string& value) { given_[name] = value; }

  std::string text(std::string_view name);
  /// One of the alternatives that the table's hint lists.
  std::string choice(std::string_view name);
  /// A switch: bare, or with true, false, yes, no, on, off, 1 or 0.
  bool flag(std::string_view name);
  double number(std::string_view name, Sign sign = Sign::any);
  std::int64_t integer(std::string_view name, std::int64_t least, std::int64_t most = unlimited);

  std::vector<std::string> list(std::string_view name, char separator = ',');
  std::vector<double> numbers(std::string_view name, Sign sign = Sign::any, char separator = ',');
  std::vector<std::int64_t> integers(std::string_view name, std::int64_t least,
                                     std::int64_t most = unlimited);

  /// The value as a path, relative to the case file that gave it.
  std::filesystem::path path(std::string_view name);
  /// The path of a file that the run reads, and so must never overwrite.
  std::filesystem::path input(std::string_view name);
  /// The same for a list of files, unless the whole value names one.
  std::vector<std::filesystem::path> inputs(std::string_view name);

  /// The error to throw for a value that the caller finds wrong: "-name value: problem".
  InputError invalid(std::string_view name, std::string_view problem) const;

  /// Refuses an option of the table that the user gave and no getter has read.
  void refuse_unread() const;

  /// What repeats the run: the options read so far, with defaults and absolute paths, and PETSc's.
  Values in_force() const;
  const std::vector<std::filesystem::path>& inputs() const { return inputs_; }
  /// The options given for PETSc's and SLEPc's objects that none has read.
  std::vector<std::string> unused_by_petsc() const;

 private:
  std::string place(std::string_view name) const;
  double to_number(std::string_view name, std::string_view word, Sign sign) const;
  std::int64_t to_integer(std::string_view name, std::string_view word, std::int64_t least,
                          std::int64_t most) const;

  const Command* command_;
  Arguments arguments_;
  Values given_;
  Values read_;
  std::vector<std::filesystem::path> inputs_;
};

}  // namespace backcast
