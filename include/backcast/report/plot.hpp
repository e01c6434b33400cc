#pragma once

#include <string>
#include <vector>

#include "backcast/linalg/matrix.hpp"

namespace backcast {

enum class Style { line, dashed, dots, rings, band };

/// Values that are not finite, or not positive on a logarithmic axis, are left out.
struct Series {
  std::string name;  ///< for the legend; empty to stay out of it
  std::vector<double> x;
  std::vector<double> y;
  Style style = Style::line;
  int colour = 0;             ///< of a palette of eight, or `grey`
  std::vector<double> upper;  ///< a band spans from y to this

  static constexpr int grey = -1;
  static constexpr int black = 6;
};

struct Axis {
  std::string label;
  bool logarithmic = false;
  bool whole = false;  ///< ticks only at whole numbers
};

struct Plot {
  std::string title;
  Axis x;
  Axis y;
  std::vector<Series> series;  ///< drawn in this order; x ascends along lines and bands
  bool small = false;          ///< one of many alike
};

/// The plot as an HTML figure. Its size is bounded by its pixels, however long the series are.
std::string figure(const Plot& plot);

inline std::vector<double> values_of(const Vector& vector) {
  return {vector.begin(), vector.end()};
}

/// first, first + 1, ...
std::vector<double> counting(std::size_t count, double first = 1);

}  // namespace backcast
