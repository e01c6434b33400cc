#include <cmath>

#include "backcast/model/log_file.hpp"
#include "harness.hpp"

void backcast::fuzz::parse(std::string_view bytes) {
  const std::vector<double> times = parse_times(std::string(bytes));
  require(!times.empty() && times.front() >= 0 && std::isfinite(times.back()));
}
