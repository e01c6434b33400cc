#include "log_clock.hpp"

#include <algorithm>
#include <map>

#include "backcast/storage/text.hpp"

namespace backcast {
namespace {

std::optional<double> seconds_in(const std::string& unit) {
  static const std::map<std::string, double> units = {
      {"us", 1e-6}, {"μs", 1e-6},    {"ms", 1e-3}, {"s", 1},        {"sec", 1},
      {"secs", 1},  {"seconds", 1},  {"min", 60},  {"minutes", 60}, {"h", 3600},
      {"hr", 3600}, {"hours", 3600}, {"d", 86400}, {"days", 86400}};
  const auto found = units.find(unit);
  return found == units.end() ? std::nullopt : std::optional(found->second);
}

void rescale(std::vector<double>& times, double from_seconds, double to_seconds) {
  if (from_seconds == to_seconds) return;
  for (double& time : times) time = time * from_seconds / to_seconds;
}

bool looks_like_stamp(std::string_view text) {
  return std::ranges::count_if(text, [](char c) { return c >= '0' && c <= '9'; }) >= 3 &&
         (text.find_first_of(":/") != std::string_view::npos || std::ranges::count(text, '.') > 1 ||
          std::ranges::count(text.substr(1), '-') > 1 || std::ranges::count(text, ' ') > 1);
}

}  // namespace

std::optional<TimeColumns> TimeColumns::of(const Header& header) {
  const std::optional<std::size_t> date = header.find({"date"});
  const std::optional<std::size_t> time =
      header.find({"time", "timestamp", "time stamp", "datetime", "date time", "date/time",
                   "date-time", "elapsed time", "elapsed", "times", "date", "t"});
  if (!time) return std::nullopt;
  return TimeColumns{*time, date == time ? std::nullopt : date};
}

LogClock::LogClock(TableReader& table, TimeColumns columns, const LogOptions& options)
    : table_(table), columns_(columns), options_(options) {
  (void)table.column({table.header().columns[columns.time].name});  // there must be only one
  const std::string_view first = table.text(columns.time);
  if (!looks_like_stamp(first)) {
    if (options.start.empty()) return;
    const std::optional<double> start = parse_number(options.start);
    if (!start) {
      table.row().fail("the time {} is a number, so -start {} must be one too", excerpt(first),
                       options.start);
    }
    numeric_start_ = *start;
    return;
  }
  if (first.find(':') > 2) columns_.date.reset();  // the time has its own date
  first_stamp_ = stamp_text();
  if (options.start.empty()) {
    table.row().fail(
        "the times are timestamps such as {}; give the moment of the initial state "
        "with -start",
        excerpt(first_stamp_));
  }
  for (const DateOrder order : {DateOrder::day_first, DateOrder::month_first}) {
    if (options.date_order.value_or(order) != order) continue;
    Calendar calendar{TimestampParser(order)};
    calendar.start = calendar.parser.parse(trim(options.start));
    if (calendar.start) calendars_.push_back(std::move(calendar));
  }
  if (calendars_.empty()) {
    throw InputError("-start {}: not a timestamp; write it like 2024-01-31T12:00:00",
                     options.start);
  }
}

std::string LogClock::stamp_text() const {
  const std::string time(table_.text(columns_.time));
  return columns_.date ? std::string(table_.text(*columns_.date)) + " " + time : time;
}

void LogClock::read_row() { calendars_.empty() ? read_number() : read_stamp(); }

void LogClock::read_number() {
  const double time = table_.number(columns_.time);
  if (time < 0 && options_.start.empty()) {
    table_.row().fail(
        "the time {} is negative; the initial state is at 0, unless -start says "
        "otherwise",
        time);
  }
  numbers_.push_back(time - numeric_start_);
}

void LogClock::require_comparable(const Timestamp& stamp, const Timestamp& start) const {
  if (stamp.dated != start.dated || stamp.zoned != start.zoned) {
    table_.row().fail("of {} and -start {}, only one has {}; write both alike",
                      excerpt(stamp_text()), options_.start,
                      stamp.dated != start.dated ? "a date" : "an offset from UTC");
  }
  if (!stamp.dated && stamp.seconds_since(start) < 0) {
    table_.row().fail("{} is ambiguous: it may be before -start or on the next day; add the dates",
                      excerpt(stamp_text()));
  }
}

void LogClock::read_stamp() {
  const std::string text = stamp_text();
  std::optional<Timestamp> stamp;
  for (auto calendar = calendars_.begin(); calendar != calendars_.end();) {
    if (!stamp || stamp->depends_on_order) stamp = calendar->parser.parse(text);
    if (!stamp) {
      calendar = calendars_.erase(calendar);
      continue;
    }
    require_comparable(*stamp, *calendar->start);
    calendar->seconds.push_back(stamp->seconds_since(*calendar->start));
    ++calendar;
  }
  if (calendars_.empty()) {
    table_.row().fail(
        "the time {} is no timestamp, or orders day and month unlike the others; "
        "write it like 2024-01-31 12:00:00, with four digits for the year",
        excerpt(text));
  }
}

std::vector<double> LogClock::finish_numbers(std::vector<std::string>& notes) {
  const std::string path = table_.row().path();
  if (options_.start.empty() && !numbers_.empty()) {
    // Seconds since 1970 and a spreadsheet's day numbers both start far from zero.
    const auto [first, last] = std::ranges::minmax(numbers_);
    if (first >= 1e4 && last > first && last - first < 1e-3 * first) {
      throw InputError(
          "{}: the times run from {} to {}, like a calendar's; give the time of the "
          "initial state with -start, even if it is 0",
          path, first, last);
    }
  }
  const std::string& unit = table_.header().columns[columns_.time].unit;
  const std::optional<double> seconds = seconds_in(unit);
  if (seconds && !options_.time_unit.empty()) {
    rescale(numbers_, *seconds, seconds_in(options_.time_unit).value());
  } else if (seconds.value_or(1) != 1) {
    notes.push_back(
        fmt::format("The times of {0} are in {1}, and the model's rates are taken to "
                    "be per {1} too. If they are per second, give -time_unit s.",
                    path, unit));
  }
  return std::move(numbers_);
}

std::vector<double> LogClock::finish(std::vector<std::string>& notes) {
  if (!options_.time_unit.empty() && !seconds_in(options_.time_unit)) {
    throw InputError("-time_unit {}: choose ms, s, min, h or d", options_.time_unit);
  }
  if (calendars_.empty()) return finish_numbers(notes);
  std::vector<double>& times = calendars_.front().seconds;
  if (times != calendars_.back().seconds) {
    throw InputError(
        "{}: with -start {}, dates such as {} are ambiguous, as the day or the month "
        "may come first; give -date_order dmy or mdy",
        table_.row().path().string(), options_.start, excerpt(first_stamp_));
  }
  rescale(times, 1, seconds_in(options_.time_unit).value_or(1));
  return std::move(times);
}

}  // namespace backcast
