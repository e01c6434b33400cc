#include <algorithm>

#include "backcast/storage/records.hpp"
#include "backcast/storage/text.hpp"
#include "matrix_formats.hpp"

// Matrix Market files, and tables of bare numbers.
namespace backcast {
namespace {

struct Banner {
  bool coordinate = false;
  bool pattern = false;
  double mirror = 0;  // the entry (j, i) over the entry (i, j); zero if both are listed
};

Banner read_banner(Records& lines) {
  lines.next();
  std::vector<std::string> words;
  for (const std::string& word : lines.cells()) words.push_back(fold(word));
  const auto choice = [&](std::size_t at, const std::vector<std::string>& known) {
    if (at >= words.size() || std::ranges::count(known, words[at]) == 0) {
      lines.fail("word {} of the Matrix Market banner must be one of {}", at + 1, listing(known));
    }
    return words[at];
  };
  choice(1, {"matrix"});
  const bool coordinate = choice(2, {"coordinate", "array"}) == "coordinate";
  const bool pattern = choice(3, {"real", "double", "integer", "unsigned-integer",
                                  coordinate ? "pattern" : "real"}) == "pattern";
  const std::string symmetry = choice(4, {"general", "symmetric", "skew-symmetric"});
  lines.skip_comments('%');
  return {coordinate, pattern, symmetry == "general" ? 0. : symmetry == "symmetric" ? 1. : -1.};
}

// The next line, which has exactly this many numbers.
std::array<double, 3> read_numbers(Records& lines, std::size_t count) {
  if (!lines.next()) lines.fail("the file ends before all its entries; it was cut short");
  if (lines.cells().size() != count) {
    lines.fail("found {} values where {} belong", lines.cells().size(), count);
  }
  std::array<double, 3> numbers{0, 0, 1};
  for (std::size_t i = 0; i < count; ++i) {
    std::string word = lines.cells()[i];
    std::ranges::replace(word, 'D', 'E');  // Fortran's exponent
    numbers[i] = lines.number(word, "a value");
  }
  return numbers;
}

StoredMatrix read_coordinates(Records& lines, const Banner& banner, Eigen::Index rows,
                              Eigen::Index columns, std::int64_t count) {
  const auto index = [&](double value, Eigen::Index size) {
    if (value < 1 || value > static_cast<double>(size) || value != std::floor(value)) {
      lines.fail("the index {} is not a whole number from 1 to {}", value, size);
    }
    return static_cast<PetscInt>(value) - 1;
  };
  std::vector<Entry> entries;
  entries.reserve(banner.mirror != 0 ? 2 * count : count);
  bool lower = false;
  bool upper = false;
  for (std::int64_t k = 0; k < count; ++k) {
    const auto [row, column, value] = read_numbers(lines, banner.pattern ? 2 : 3);
    const PetscInt i = index(row, rows);
    const PetscInt j = index(column, columns);
    entries.emplace_back(i, j, value);
    if (banner.mirror == 0) continue;
    if (i != j) entries.emplace_back(j, i, banner.mirror * value);
    lower = lower || i > j;
    upper = upper || i < j;
    if ((lower && upper) || (i == j && banner.mirror < 0 && value != 0)) {
      lines.fail("the banner's symmetry allows entries in one triangle only; call it general");
    }
  }
  return from_entries(rows, columns, entries);
}

StoredMatrix read_array(Records& lines, const Banner& banner, Eigen::Index rows,
                        Eigen::Index columns) {
  StoredMatrix::Dense matrix = StoredMatrix::Dense::Zero(rows, columns);
  for (Eigen::Index j = 0; j < columns; ++j) {
    const Eigen::Index first = banner.mirror == 0 ? 0 : banner.mirror > 0 ? j : j + 1;
    for (Eigen::Index i = first; i < rows; ++i) {
      matrix(i, j) = read_numbers(lines, 1)[0];
      if (banner.mirror != 0) matrix(j, i) = banner.mirror * matrix(i, j);
    }
  }
  return {std::move(matrix)};
}

bool is_word(const std::string& cell) {
  return !cell.empty() && std::string_view("0123456789+-.,").find(cell[0]) == std::string::npos &&
         !parse_number(cell) && !is_gap(cell) && fold(cell) != "inf";
}

Records open_at_first_row(const std::filesystem::path& path, char separator) {
  Records rows(path, separator);
  rows.skip_comments('#');
  if (!rows.next()) throw InputError("{} is empty", path.string());
  return rows;
}

// Without the empty cell that a separator at the end of the line makes.
std::span<const std::string> filled_cells(const Records& rows) {
  return rows.cells().first(rows.cells().size() - (rows.cells().back().empty() ? 1 : 0));
}

}  // namespace

StoredMatrix read_matrix_market(const std::filesystem::path& path) {
  Records lines(path, ' ');
  const Banner banner = read_banner(lines);
  const auto [rows, columns, listed] = read_numbers(lines, banner.coordinate ? 3 : 2);
  const double count = banner.coordinate ? listed : rows * columns;
  if (count > 2 * static_cast<double>(std::filesystem::file_size(path))) {
    lines.fail(
        "the header claims {} entries, more than the file holds; it is wrong, or the file "
        "was cut short",
        count);
  }
  require_matrix_fits(path.string(), rows, columns, count, banner.coordinate);
  if (banner.mirror != 0 && rows != columns) lines.fail("a symmetric matrix must be square");
  const auto height = static_cast<Eigen::Index>(rows);
  const auto width = static_cast<Eigen::Index>(columns);
  StoredMatrix matrix = banner.coordinate ? read_coordinates(lines, banner, height, width,
                                                             static_cast<std::int64_t>(count))
                                          : read_array(lines, banner, height, width);
  if (lines.next()) lines.fail("there are more entries than the header says; correct its count");
  return matrix;
}

StoredMatrix read_plain_matrix(const std::filesystem::path& path) {
  const auto divides = [&](char separator) {
    return separator == separators.back() || open_at_first_row(path, separator).cells().size() > 1;
  };
  Records rows = open_at_first_row(path, *std::ranges::find_if(separators, divides));
  const std::span<const std::string> first = filled_cells(rows);
  const std::size_t width = first.size();
  StoredMatrix matrix;
  std::size_t labels = 0;
  if (is_word(first.back())) {
    matrix.column_names.assign(first.begin(), first.end());
    if (!rows.next()) throw InputError("{} has a header but no numbers", path.string());
    labels = width > 1 && (matrix.column_names[0].empty() || is_word(rows.cells()[0])) ? 1 : 0;
    if (labels > 0) matrix.column_names.erase(matrix.column_names.begin());
  }
  std::vector<double> values;
  do {
    const std::span<const std::string> cells = filled_cells(rows);
    if (cells.size() != width) {
      rows.fail("the row has {} cells and the first has {}; make them equal", cells.size(), width);
    }
    if (labels > 0) matrix.row_names.push_back(cells[0]);
    for (const std::string& cell : cells.subspan(labels)) {
      values.push_back(rows.number(cell, "an entry"));
    }
  } while (rows.next());
  const auto columns = static_cast<Eigen::Index>(width - labels);
  matrix.entries = StoredMatrix::Dense(
      StoredMatrix::Dense::Map(values.data(), columns, std::ssize(values) / columns).transpose());
  return matrix;
}

}  // namespace backcast
