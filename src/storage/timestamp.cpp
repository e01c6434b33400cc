#include "backcast/storage/timestamp.hpp"

#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"  // a false alarm inside date::from_stream
#endif
#include <date/date.h>

#include <algorithm>

namespace backcast {
namespace {

// Brings the spellings of one timestamp to the one that the formats describe.
std::string normalised(std::string_view original) {
  std::string text(original);
  for (const std::string_view utc : {"Z", "z", " UTC"}) {
    if (text.ends_with(utc)) text.replace(text.size() - utc.size(), utc.size(), "+00:00");
  }
  const auto is_digit = [](char c) { return c >= '0' && c <= '9'; };
  for (std::size_t i = 1; i + 1 < text.size(); ++i) {
    if (!is_digit(text[i - 1]) || !is_digit(text[i + 1])) continue;
    if (text[i] == 'T' || text[i] == 't') text[i] = ' ';
    if (text[i] == ',') text[i] = '.';
  }
  return text;
}

}  // namespace

double Timestamp::seconds_since(const Timestamp& earlier) const {
  // One division of whole numbers, so that 20 ms is the same double as the text 0.02.
  return (static_cast<double>(whole_seconds - earlier.whole_seconds) * 1e9 +
          static_cast<double>(nanoseconds - earlier.nanoseconds)) /
         1e9;
}

TimestampParser::TimestampParser(DateOrder order) {
  stream_.imbue(std::locale::classic());
  const bool day_first = order == DateOrder::day_first;
  const std::vector<Form> dates = {{"%Y-%m-%d"},
                                   {"%Y/%m/%d"},
                                   {"%Y.%m.%d"},
                                   {"%d.%m.%Y"},
                                   {"%d %b %Y"},
                                   {"%d-%b-%Y"},
                                   {"%b %d, %Y"},
                                   {day_first ? "%d/%m/%Y" : "%m/%d/%Y", true},
                                   {day_first ? "%d-%m-%Y" : "%m-%d-%Y", true}};
  for (const Form& day : dates) {
    for (const std::string clock : {" %T", " %R", " %I:%M:%S %p", " %I:%M %p"}) {
      for (const char* zone : {"", " %Ez", " %z"}) {
        forms_.push_back({day.format + clock + zone, day.depends_on_order});
      }
    }
    forms_.push_back(day);
  }
  forms_.push_back({"%T"});
  forms_.push_back({"%I:%M:%S %p"});
}

std::optional<Timestamp> TimestampParser::parse_as(const Form& form, const std::string& text) {
  using namespace std::chrono;
  stream_.clear();
  stream_.str(text);
  date::fields<nanoseconds> fields;
  minutes offset = minutes::min();
  date::from_stream(stream_, form.format.c_str(), fields, static_cast<std::string*>(nullptr),
                    &offset);
  if (stream_.fail() || stream_.peek() != EOF) return std::nullopt;

  Timestamp stamp{.dated = form.format.find('Y') != std::string::npos,
                  .zoned = offset != minutes::min(),
                  .depends_on_order = form.depends_on_order};
  // A year of two digits could be the day as well.
  if (stamp.dated && (!fields.ymd.ok() || fields.ymd.year() < date::year(1000))) return std::nullopt;
  if (fields.has_tod && !fields.tod.in_conventional_range()) return std::nullopt;
  seconds whole = fields.tod.hours() + fields.tod.minutes() + fields.tod.seconds();
  if (stamp.dated) whole += date::sys_days(fields.ymd).time_since_epoch();
  if (stamp.zoned) whole -= offset;
  stamp.whole_seconds = whole.count();
  stamp.nanoseconds = fields.tod.subseconds().count();
  return stamp;
}

std::optional<Timestamp> TimestampParser::parse(std::string_view text) {
  const std::string plain = normalised(text);
  for (auto form = forms_.begin(); form != forms_.end(); ++form) {
    if (const std::optional<Timestamp> stamp = parse_as(*form, plain)) {
      std::rotate(forms_.begin(), form, form + 1);
      return stamp;
    }
  }
  return std::nullopt;
}

}  // namespace backcast
