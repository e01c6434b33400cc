#pragma once

#include <cstdint>
#include <vector>

#include "backcast/linalg/matrix.hpp"

namespace backcast {

/// Which sensor was read when, and what it read. Every rank holds all of it.
struct Readings {
  std::vector<double> times;         ///< distinct and increasing, from the initial state at 0
  std::vector<Index> starts;         ///< the readings at times[i] are starts[i] to starts[i + 1]
  std::vector<std::int32_t> sensor;  ///< per reading; within a time it never decreases
  std::vector<double> values;        ///< per reading; empty for a plan that has no data yet

  [[nodiscard]] Index count() const { return static_cast<Index>(sensor.size()); }

  /// Every sensor at every time, without values.
  static Readings plan(std::vector<double> times, Index sensors);
};

/// The sensors' noise, independent from one time to the next.
struct Noise {
  Vector std;          ///< per sensor
  Matrix correlation;  ///< between the sensors; empty if they are independent
};

}  // namespace backcast
