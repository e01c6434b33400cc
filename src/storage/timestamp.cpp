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

// The seconds of +01, +0100 or -01:00. The date library takes an unsigned number for one too, and
// overflows on a minus that no digit follows.
std::optional<int> offset_seconds(std::string text) {
  if (text.size() == 6 && text[3] == ':') text.erase(3, 1);
  if (text.size() == 3) text += "00";
  if (text.size() != 5 || text.find_first_not_of("0123456789", 1) != std::string::npos)
    return std::nullopt;
  const int hours = std::stoi(text.substr(1, 2));
  const int minutes = std::stoi(text.substr(3));
  if (hours > 23 || minutes > 59) return std::nullopt;
  return (text[0] == '-' ? -60 : 60) * (60 * hours + minutes);
}

// Takes AM or PM off the text, and returns the hour at which that half of the day starts. With some
// standard libraries, the date library reads PM and then ignores it.
std::optional<std::chrono::hours> take_half_day(std::string& text) {
  for (const auto& [mark, hour] : {std::pair{"AM", 0}, {"am", 0}, {"PM", 12}, {"pm", 12}}) {
    if (!text.ends_with(mark)) continue;
    text.resize(text.size() - 2);
    text.erase(text.find_last_not_of(' ') + 1);
    return std::chrono::hours(hour);
  }
  return std::nullopt;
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
    for (const std::string clock : {" %T", " %R"}) {
      forms_.push_back({day.format + clock, day.depends_on_order});
    }
    forms_.push_back(day);
  }
  forms_.push_back({"%T"});
}

std::optional<Timestamp> TimestampParser::parse_as(const Form& form, const std::string& text) {
  using namespace std::chrono;
  std::string rest = text;
  const std::optional<hours> half_day = take_half_day(rest);
  stream_.clear();
  stream_.str(rest);
  date::fields<nanoseconds> fields;
  date::from_stream(stream_, form.format.c_str(), fields);
  if (stream_.fail() || stream_.peek() != EOF) return std::nullopt;

  Timestamp stamp{.dated = form.format.find('Y') != std::string::npos,
                  .depends_on_order = form.depends_on_order};
  // A year of two digits could be the day as well.
  if (stamp.dated && (!fields.ymd.ok() || fields.ymd.year() < date::year(1000)))
    return std::nullopt;
  if (fields.has_tod && !fields.tod.in_conventional_range()) return std::nullopt;
  hours hour = fields.tod.hours();
  if (half_day && (hour < 1h || hour > 12h)) return std::nullopt;
  if (half_day) hour = *half_day + hour % 12;
  seconds whole = hour + fields.tod.minutes() + fields.tod.seconds();
  if (stamp.dated) whole += date::sys_days(fields.ymd).time_since_epoch();
  stamp.whole_seconds = whole.count();
  stamp.nanoseconds = fields.tod.subseconds().count();
  return stamp;
}

std::optional<Timestamp> TimestampParser::parse(std::string_view text) {
  std::string plain = normalised(text);
  std::optional<int> offset;
  if (const std::size_t sign = plain.find_first_of("+-", plain.find(':'));
      sign != std::string::npos) {
    offset = offset_seconds(plain.substr(sign));
    if (!offset) return std::nullopt;
    plain.erase(plain.find_last_not_of(' ', sign - 1) + 1);
  }
  for (auto form = forms_.begin(); form != forms_.end(); ++form) {
    std::optional<Timestamp> stamp = parse_as(*form, plain);
    if (!stamp || (offset && !stamp->dated)) continue;
    std::rotate(forms_.begin(), form, form + 1);
    stamp->zoned = offset.has_value();
    stamp->whole_seconds -= offset.value_or(0);
    return stamp;
  }
  return std::nullopt;
}

}  // namespace backcast
