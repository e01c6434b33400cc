#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "backcast/petsc/error.hpp"
#include "backcast/storage/file.hpp"

struct csv_parser;

namespace backcast {

/// The separators of cells, in the order in which a file is tried with them.
constexpr std::string_view separators = "\t;, ";

/// Streams the rows of a UTF-8 text file as trimmed cells. Nothing here communicates.
class Records {
 public:
  /// A space as the separator stands for any run of spaces and tabs.
  Records(std::filesystem::path path, char separator);

  /// From here on, skips the lines that start with this mark, unless a name such as #1 or a
  /// spreadsheet's #N/A does.
  void skip_comments(char mark) { comment_ = mark; }

  /// Moves to the next row that has something in it. False at the end of the file.
  bool next();

  [[nodiscard]] std::span<const std::string> cells() const { return cells_; }
  [[nodiscard]] std::int64_t line() const { return line_; }
  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

  /// The number in a cell, with a decimal point or comma. An error calls the cell `what`.
  double number(std::string_view cell, std::string_view what);

  /// Throws an InputError that names the file and the current line.
  template <class... Args>
  [[noreturn]] void fail(fmt::format_string<Args...> format, Args&&... args) const {
    throw InputError("{}, line {}: {}", path_.string(), line_,
                     fmt::format(format, std::forward<Args>(args)...));
  }

 private:
  // How one decimal mark has been used so far.
  struct Mark {
    bool decimal = false;  // once where it cannot be grouping thousands
    std::string doubtful;  // the first number, such as 1,234, where it can
    std::int64_t line = 0;

    [[nodiscard]] bool used() const { return decimal || !doubtful.empty(); }
  };

  std::string_view next_line();
  bool parse_row();
  void refuse_ambiguous_numbers();

  std::filesystem::path path_;
  File file_;
  char separator_;
  char comment_ = '\0';
  std::unique_ptr<csv_parser, void (*)(csv_parser*)> parser_;
  std::string buffer_;
  std::size_t position_ = 0;
  std::vector<std::string> cells_;
  bool row_complete_ = false;
  std::int64_t lines_read_ = 0;
  std::int64_t line_ = 0;
  Mark point_;
  Mark comma_;
};

}  // namespace backcast
