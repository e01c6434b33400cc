#pragma once

#include <cstdint>
#include <optional>
#include <sstream>
#include <string>
#include <string_view>
#include <vector>

namespace backcast {

/// How to read 01/02/2024.
enum class DateOrder { day_first, month_first };

struct Timestamp {
  std::int64_t whole_seconds = 0;  ///< since 1970, or since midnight if there is no date
  std::int64_t nanoseconds = 0;
  bool dated = false;
  bool zoned = false;             ///< it states its offset from UTC
  bool depends_on_order = false;  ///< the other DateOrder would read it differently, or not at all

  [[nodiscard]] double seconds_since(const Timestamp& earlier) const;
};

/// Reads ISO 8601 and the common forms of loggers. It is fastest on a run of one form.
class TimestampParser {
 public:
  explicit TimestampParser(DateOrder order);

  std::optional<Timestamp> parse(std::string_view text);

 private:
  struct Form {
    std::string format;
    bool depends_on_order = false;
  };

  std::optional<Timestamp> parse_as(const Form& form, const std::string& text);

  std::vector<Form> forms_;  // the last to succeed comes first
  std::istringstream stream_;
};

}  // namespace backcast
