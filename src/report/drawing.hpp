#pragma once

#include <cmath>
#include <string>
#include <vector>

#include "backcast/report/plot.hpp"

// What plots and maps share: scales, their ticks, and the frame.
namespace backcast {

struct Range {
  double low = INFINITY;
  double high = -INFINITY;

  void include(double value) {
    if (!std::isfinite(value)) return;
    low = std::min(low, value);
    high = std::max(high, value);
  }
};

struct Tick {
  double pixel;
  std::string label;  ///< SVG
};

/// Maps a range of values, which may be empty or a single value, onto pixels.
class Scale {
 public:
  /// `margin` is the share of the range that is added at each end.
  Scale(Axis axis, Range range, double from_pixel, double to_pixel, double margin = 0);

  /// Not finite for a value that the axis cannot show.
  double operator()(double value) const {
    return place(axis_.logarithmic ? std::log10(value) : value);
  }

  /// Round values, about this many pixels apart or more.
  [[nodiscard]] std::vector<Tick> ticks(double spacing) const;

  [[nodiscard]] const std::string& label() const { return axis_.label; }

  double from;
  double to;

 private:
  [[nodiscard]] double place(double t) const { return from + (t - low_) / span_ * (to - from); }

  Axis axis_;
  double low_;  // as logarithms on a logarithmic axis
  double span_;
};

/// The pixels that a frame's labels take on its left and below it.
constexpr double left_margin = 62;
constexpr double bottom_margin = 40;

/// The border, ticks and labels around the two scales' pixels.
std::string frame(const Scale& x, const Scale& y, bool grid);

/// `content` is SVG, and `below` is HTML.
std::string wrap_figure(const std::string& title, double width, double height,
                        const std::string& content, const std::string& below = "");

}  // namespace backcast
