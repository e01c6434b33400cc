#pragma once

#include "backcast/model/log_file.hpp"
#include "backcast/storage/table_reader.hpp"

namespace backcast {

/// The columns that say when a row was read.
struct TimeColumns {
  std::size_t time = 0;
  std::optional<std::size_t> date;  ///< if it stands apart from the time of day

  static std::optional<TimeColumns> of(const Header& header);
  [[nodiscard]] bool contains(std::size_t column) const { return column == time || column == date; }
};

/// Turns a log's numbers or timestamps into times since the initial state.
class LogClock {
 public:
  /// The table is at its first row.
  LogClock(TableReader& table, TimeColumns columns, const LogOptions& options);

  void read_row();

  /// The time of each row read. It is negative only before a given start.
  std::vector<double> finish(std::vector<std::string>& notes);

 private:
  // The timestamps as one order of day and month has them.
  struct Calendar {
    TimestampParser parser;
    std::optional<Timestamp> start;
    std::vector<double> seconds;
  };

  [[nodiscard]] std::string stamp_text() const;
  void read_number();
  void read_stamp();
  void require_comparable(const Timestamp& stamp, const Timestamp& start) const;
  std::vector<double> finish_numbers(std::vector<std::string>& notes);

  TableReader& table_;
  TimeColumns columns_;
  const LogOptions& options_;
  double numeric_start_ = 0;
  std::vector<double> numbers_;
  std::vector<Calendar> calendars_;  // those that have read every row; none for plain numbers
  std::string first_stamp_;
};

}  // namespace backcast
