#include <algorithm>
#include <cmath>

#include "backcast/model/log_file.hpp"
#include "harness.hpp"

// The first line is the -start. What is read must be in order, and survive being written.
void backcast::fuzz::parse(std::string_view bytes) {
  const std::size_t end = std::min(bytes.find('\n'), bytes.size());
  const std::vector<std::string> names = {"s1", "y2"};
  const LogOptions options{
      .matching = bytes.size() % 2 == 0 ? Matching::by_name : Matching::by_position,
      .start = std::string(bytes.substr(0, end)),
      .time_unit = bytes.size() % 3 == 0 ? "ms" : ""};
  const std::filesystem::path path = as_file(bytes.substr(end), "log.csv");
  const Readings readings = read_log(MPI_COMM_SELF, path, names, options);
  require(readings.times.front() >= 0 && std::isfinite(readings.times.back()));
  require(std::ranges::adjacent_find(readings.times, std::greater_equal()) == readings.times.end());
  require(readings.starts.size() == readings.times.size() + 1);
  require(readings.starts.back() == std::ssize(readings.values));

  std::filesystem::remove(path);
  write_log(MPI_COMM_SELF, path, readings, names);
  const Readings again = read_log(MPI_COMM_SELF, path, names, {.start = "0"});
  require(again.times == readings.times && again.sensor == readings.sensor &&
          again.values == readings.values);
}
