#include "backcast/storage/table_reader.hpp"

#include <algorithm>

#include "backcast/storage/text.hpp"

namespace backcast {
namespace {

// How far into a file its header is looked for.
constexpr int title_rows = 500;
constexpr std::size_t title_cells = 10000;

bool is_unit(std::string_view folded) {
  static const std::vector<std::string_view> units = split(
      "s sec secs seconds ms us μs min minutes h hr hours d days utc m cm mm um μm km ft k c °c "
      "degc f °f degf v mv pa bar ppm % -",
      ' ');
  return std::ranges::count(units, folded) > 0;
}

// Undoes TableWriter's protection against spreadsheets.
std::string_view unprotected(std::string_view text) {
  return text.starts_with('\'') && looks_like_formula(text) ? text.substr(1) : text;
}

Header make_header(std::span<const std::string> cells, char separator) {
  Header header;
  for (const std::string& cell : cells) header.columns.push_back(make_column(cell));
  // NumPy puts a comment mark before the header.
  if (separator == ' ' && cells[0] == "#") header.columns.erase(header.columns.begin());
  if (separator != ' ' && cells[0].starts_with("# "))
    header.columns[0] = make_column(cells[0].substr(2));
  return header;
}

}  // namespace

Column make_column(std::string_view cell) {
  Column column{.title = std::string(unprotected(cell))};
  column.name = fold(column.title);
  const std::string_view name = column.name;
  if (const std::size_t space = name.rfind(' ');
      space != std::string::npos && is_unit(name.substr(space + 1))) {
    column.unit = name.substr(space + 1);  // or the end of a name such as "sensor c"
  }
  const bool bracketed = name.ends_with(')') || name.ends_with(']');
  const std::size_t at = bracketed ? name.find_last_of("([") : name.rfind('/');
  if (at == std::string::npos) return column;
  const std::string_view unit = trim(name.substr(at + 1, name.size() - at - (bracketed ? 2 : 1)));
  if (bracketed || is_unit(unit)) {
    column.unit = unit;
    column.name = std::string(trim(name.substr(0, at)));
  }
  return column;
}

std::optional<std::size_t> Header::find(std::initializer_list<std::string_view> names) const {
  for (const std::string_view name : names) {
    auto found = std::ranges::find(columns, name, &Column::name);
    if (found == columns.end()) {
      found = std::ranges::find_if(columns, [&](const Column& column) {
        return column.name.starts_with(name) && column.name.size() > name.size() &&
               column.name[name.size()] == ' ' && is_unit(column.name.substr(name.size() + 1));
      });
    }
    if (found != columns.end()) return found - columns.begin();
  }
  return std::nullopt;
}

TableReader::TableReader(const std::filesystem::path& path, const Likeness& likeness,
                         std::string_view expected) {
  struct Candidate {
    int likeness = 0;
    char separator = ',';
    std::int64_t line = 0;
  } best;
  for (const char separator : separators) {
    // Spaces separate only where nothing else does: titles and names are full of them.
    if (separator == ' ' && best.likeness > 0) break;
    Records records(path, separator);
    try {
      std::size_t cells = 0;
      for (int row = 0; row < title_rows && cells < title_cells && records.next(); ++row) {
        cells += records.cells().size();
        Header header = make_header(records.cells(), separator);
        if (const int score = likeness(header); score > best.likeness) {
          best = {score, separator, records.line()};
          header_ = std::move(header);
        }
      }
    } catch (const InputError&) {
      // Quotes pair up only under the right separator. Under that one, the error comes again.
    }
  }
  records_.emplace(path, best.separator);
  if (!records_->next()) throw InputError("{} is empty", path.string());
  if (best.likeness == 0) {
    records_->fail("found {} but no header; the table needs a row that names {}",
                   listing({row().cells().begin(), row().cells().end()}), expected);
  }
  while (records_->line() < best.line && records_->next()) {
  }
  header_cells_.assign(row().cells().begin(), row().cells().end());
  for (const Column& each : header_.columns) labels_.push_back("column " + excerpt(each.title));
  records_->skip_comments('#');
  row_waiting_ = next() && (!take_units() || next());
  if (!row_waiting_) throw InputError("{} has a header but no rows of data", path.string());
}

// Takes the row below the header for units, if that is all it has.
bool TableReader::take_units() {
  std::vector<std::string> units;
  for (const std::string& cell : row().cells()) {
    const Column parsed = make_column(cell);
    if (!parsed.name.empty() && !is_unit(parsed.name)) return false;
    units.push_back(parsed.name.empty() ? parsed.unit : parsed.name);
  }
  for (std::size_t j = 0; j < std::min(units.size(), header_.columns.size()); ++j) {
    if (!units[j].empty() && units[j] != "-") header_.columns[j].unit = units[j];
  }
  return true;
}

std::optional<std::size_t> TableReader::column(
    std::initializer_list<std::string_view> names) const {
  const std::optional<std::size_t> found = header_.find(names);
  if (found &&
      std::ranges::count(header_.columns, header_.columns[*found].name, &Column::name) > 1) {
    throw InputError("{} has the {} twice; rename or remove one", row().path().string(),
                     labels_[*found]);
  }
  return found;
}

bool TableReader::next() {
  if (std::exchange(row_waiting_, false)) return true;
  do {  // a logger that restarts repeats its header
    if (!records_->next()) return false;
  } while (std::ranges::equal(row().cells(), header_cells_));
  const std::span<const std::string> cells = row().cells();
  std::size_t width = header_.columns.size();
  while (width > 0 && header_.columns[width - 1].title.empty()) --width;
  if (cells.size() > width && !std::ranges::all_of(cells.subspan(width), &std::string::empty)) {
    row().fail(
        "the row has more cells than the {} that the header names; with decimal commas, "
        "separate the cells by semicolons",
        width);
  }
  return true;
}

std::string_view TableReader::text(std::size_t column) const {
  if (!has(column)) {
    row().fail("the row ends before the {}; complete it, or remove it if the file was cut short",
               labels_[column]);
  }
  return unprotected(row().cells()[column]);
}

double TableReader::number(std::size_t column) {
  return records_->number(text(column), labels_[column]);
}

std::optional<double> TableReader::number_or_gap(std::size_t column) {
  const std::string_view cell = text(column);
  if (is_gap(cell)) return std::nullopt;
  return records_->number(cell, labels_[column]);
}

}  // namespace backcast
