#pragma once

#include <functional>
#include <initializer_list>

#include "backcast/storage/records.hpp"

namespace backcast {

/// A cell of a table's header, such as "Time (s)".
struct Column {
  std::string title;  ///< as written
  std::string name;   ///< folded, without the unit: "time"
  std::string unit;   ///< folded: "s"
};

Column make_column(std::string_view cell);

struct Header {
  std::vector<Column> columns;

  /// The column with the first of these names that any has. A unit may follow the name, as in
  /// "x_mm".
  [[nodiscard]] std::optional<std::size_t> find(
      std::initializer_list<std::string_view> names) const;
};

/// Streams a table as loggers and spreadsheets write it: with any separator, title rows, a row
/// of units, comments and empty rows. Nothing here communicates.
class TableReader {
 public:
  /// How much a row looks like the header; zero if it cannot be.
  using Likeness = std::function<int(const Header&)>;

  /// The header is the first of the likeliest rows. If there is none, the error says that the
  /// header needs what `expected` describes.
  TableReader(const std::filesystem::path& path, const Likeness& likeness,
              std::string_view expected);

  [[nodiscard]] const Header& header() const { return header_; }

  /// As Header::find, but two columns of that name are an error.
  [[nodiscard]] std::optional<std::size_t> column(
      std::initializer_list<std::string_view> names) const;

  /// Moves to the next row. False at the end, and an error if there has been no row at all.
  bool next();

  /// A row too short to have this cell is an error.
  [[nodiscard]] std::string_view text(std::size_t column) const;
  [[nodiscard]] bool has(std::size_t column) const { return column < row().cells().size(); }

  double number(std::size_t column);
  std::optional<double> number_or_gap(std::size_t column);

  /// The current row, which also reports errors with their line.
  [[nodiscard]] const Records& row() const { return *records_; }

 private:
  bool take_units();

  std::optional<Records> records_;
  Header header_;
  std::vector<std::string> header_cells_;
  std::vector<std::string> labels_;  // of the columns, for messages
  bool row_waiting_ = false;
};

}  // namespace backcast
