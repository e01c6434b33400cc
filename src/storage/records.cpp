#include "backcast/storage/records.hpp"

#include <csv.h>

#include <algorithm>

#include "backcast/storage/text.hpp"

namespace backcast {
namespace {

constexpr std::size_t piece_size = 1 << 16;
constexpr std::size_t longest_row = 1 << 26;

bool is_digit(char c) { return c >= '0' && c <= '9'; }

// As in 1,234 or -12.500, but not 0,125 or 1234,567.
bool may_group_thousands(std::string_view number, std::size_t mark) {
  const std::size_t first = number.find_first_of("0123456789");
  return mark + 4 == number.size() && first < mark && mark - first <= 3 && number[first] != '0' &&
         std::ranges::all_of(number.substr(mark + 1), is_digit);
}

// 1,234.5 and 1.234,5 have only one reading each. Nothing for a number without such groups.
std::optional<std::string> without_groups(std::string_view number) {
  const std::size_t mark = std::min(number.find_last_of(".,"), number.size());
  const std::string_view other_mark = number.substr(mark).starts_with(',') ? "." : ",";
  for (const std::string_view gap :
       std::array<std::string_view, 3>{other_mark, "\u00a0", "\u202f"}) {
    std::string_view whole = number.substr(0, mark);
    std::string tail(number.substr(mark));
    while (whole.size() > 3 && whole.substr(0, whole.size() - 3).ends_with(gap)) {
      tail.insert(0, whole.substr(whole.size() - 3));
      whole.remove_suffix(3 + gap.size());
    }
    const double lead = std::abs(parse_number(whole).value_or(0));
    if (whole.size() < mark && lead >= 1 && lead < 1000) return std::string(whole) + tail;
  }
  return std::nullopt;
}

bool is_comment(std::string_view line, char mark) {
  line = trim(line);
  if (mark == '\0' || !line.starts_with(mark)) return false;
  if (mark != '#' || line.size() == 1) return true;
  const auto starts = [&](const char* error) { return line.starts_with(error); };
  return !is_digit(line[1]) &&
         std::ranges::none_of(std::array{"#N/A", "#DIV/0", "#VALUE!", "#REF!", "#NUM!"}, starts);
}

void refuse_other_than_text(const std::filesystem::path& path, std::string_view start) {
  if (start.starts_with("\xff\xfe") || start.starts_with("\xfe\xff")) {
    throw InputError("{} is UTF-16 text; save it as CSV in UTF-8", path.string());
  }
  if (start.starts_with("PK\x03\x04") || start.starts_with("\xd0\xcf\x11\xe0")) {
    throw InputError("{} is a workbook or an archive; save the table as CSV", path.string());
  }
  if (start.starts_with("\x1f\x8b")) {
    throw InputError("{} is compressed; unpack it with gunzip", path.string());
  }
  if (std::ranges::count(start, '\0') > std::ssize(start) / 16 + 1) {
    throw InputError("{} is not a text file; save the table as CSV in UTF-8", path.string());
  }
}

}  // namespace

Records::Records(std::filesystem::path path, char separator)
    : path_(std::move(path)),
      file_(open_input(path_)),
      separator_(separator),
      parser_(new csv_parser,
              [](csv_parser* parser) {
                csv_free(parser);
                delete parser;
              }),
      buffer_(read_bytes(file_.get(), piece_size)) {
  csv_init(parser_.get(), CSV_REPALL_NL);
  csv_set_delim(parser_.get(), separator);
  csv_set_blk_size(parser_.get(), piece_size);
  refuse_other_than_text(path_, buffer_);
  if (buffer_.starts_with("\ufeff")) position_ = 3;
}

// The next line, ended by one \n whatever ended it in the file. Empty at the end of the file.
std::string_view Records::next_line() {
  std::size_t end = position_;
  while (true) {
    while (end < buffer_.size() && buffer_[end] != '\n' && buffer_[end] != '\r') ++end;
    if (end + 1 < buffer_.size() || std::feof(file_.get()) != 0) break;
    if (end - position_ > longest_row) fail("the line is too long for a row of a table");
    buffer_.erase(0, position_);
    end -= std::exchange(position_, 0);
    buffer_ += read_bytes(file_.get(), piece_size);
  }
  if (position_ == buffer_.size()) return {};
  if (end == buffer_.size()) buffer_ += '\n';
  const std::size_t start = std::exchange(position_, end + 1);
  if (std::string_view(buffer_).substr(end).starts_with("\r\n")) ++position_;
  buffer_[end] = '\n';
  if (separator_ == ' ') std::replace(&buffer_[start], &buffer_[end], '\t', ' ');
  ++lines_read_;
  return std::string_view(buffer_).substr(start, end + 1 - start);
}

bool Records::parse_row() {
  const auto on_cell = [](void* text, std::size_t size, void* self) {
    Records& records = *static_cast<Records*>(self);
    if (size == 0 && records.separator_ == ' ') return;
    records.cells_.emplace_back(trim({static_cast<const char*>(text), size}));
  };
  const auto on_row = [](int /*end*/, void* self) {
    static_cast<Records*>(self)->row_complete_ = true;
  };
  cells_.clear();
  row_complete_ = false;
  std::string_view text = next_line();
  if (text.empty()) return false;
  line_ = lines_read_;
  if (is_comment(text, comment_)) return true;
  for (std::size_t size = 0;; text = next_line()) {
    size += text.size();
    if (text.empty() || size > longest_row) fail("a quote opens here and is never closed");
    if (csv_parse(parser_.get(), text.data(), text.size(), on_cell, on_row, this) < text.size()) {
      throw std::bad_alloc();
    }
    if (row_complete_) return true;
  }
}

bool Records::next() {
  while (parse_row()) {
    if (!std::ranges::all_of(cells_, &std::string::empty)) return true;
  }
  refuse_ambiguous_numbers();
  return false;
}

double Records::number(std::string_view cell, std::string_view what) {
  const auto is_mark = [](char c) { return c == '.' || c == ','; };
  const auto at = static_cast<std::size_t>(std::ranges::find_if(cell, is_mark) - cell.begin());
  const bool comma = at < cell.size() && cell[at] == ',';
  const std::optional<double> value =
      comma ? parse_number(std::string(cell).replace(at, 1, ".")) : parse_number(cell);
  if (!value) {
    if (cell.empty()) fail("{} is empty; give a number", what);
    const std::optional<std::string> plain = cell.size() < 64 ? without_groups(cell) : std::nullopt;
    if (plain) return number(*plain, what);
    fail("{} is {}; give a finite number alone, like -1234.5", what, excerpt(cell));
  }
  Mark& mark = comma ? comma_ : point_;
  if (at == cell.size()) return *value;
  if (!may_group_thousands(cell, at)) {
    mark.decimal = true;
  } else if (mark.doubtful.empty()) {
    mark.doubtful = cell;
    mark.line = line_;
  }
  return *value;
}

// Only the whole file shows what its marks mean. Semicolons go with decimal commas.
void Records::refuse_ambiguous_numbers() {
  const auto refuse = [&](const Mark& mark) {
    if (mark.doubtful.empty()) return;
    line_ = mark.line;
    fail(
        "{} is ambiguous: its mark may be a decimal one or may group thousands; write every "
        "number with a decimal point and no thousands separators",
        excerpt(mark.doubtful));
  };
  if (point_.used() || (!comma_.decimal && separator_ != ';')) refuse(comma_);
  if (comma_.used()) refuse(point_);
}

}  // namespace backcast
