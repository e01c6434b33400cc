#include "backcast/model/readings.hpp"

namespace backcast {

Readings Readings::plan(std::vector<double> times, Index sensors) {
  Readings readings{.times = std::move(times), .starts = {0}};
  readings.sensor.reserve(readings.times.size() * sensors);
  for (std::size_t i = 0; i < readings.times.size(); ++i) {
    for (std::int32_t sensor = 0; sensor < sensors; ++sensor) readings.sensor.push_back(sensor);
    readings.starts.push_back(readings.count());
  }
  return readings;
}

}  // namespace backcast
