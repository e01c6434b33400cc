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

/// The map as an HTML figure: a curve in 1D, and otherwise the slices under one colour scale.
std::string figure(const Map& map);

/// The slice of a 1D body as a line.
Series curve(const Slice& slice);

/// The markers of a 1D body, at this height.
std::vector<Series> marker_series(const std::vector<Marker>& markers, double height);

}  // namespace backcast
