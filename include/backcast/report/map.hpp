#pragma once

#include <string>
#include <vector>

#include "backcast/report/plot.hpp"
#include "backcast/report/slices.hpp"

namespace backcast {

/// A sensor or a probe.
struct Marker {
  std::string name;
  Point position;
  bool probe = false;
};

struct Map {
  std::string title;
  std::vector<Slice> slices;
  std::vector<Marker> markers;
  bool small = false;  ///< one of many alike
};

/// The slices of a 2D or 3D body, under one colour scale, as an HTML figure.
std::string figure(const Map& map);

}  // namespace backcast
