#include "backcast/report/map.hpp"

#include <fmt/format.h>
#include <png.h>

#include <array>
#include <boost/archive/iterators/base64_from_binary.hpp>
#include <boost/archive/iterators/transform_width.hpp>

#include "backcast/report/page.hpp"
#include "drawing.hpp"

namespace backcast {
namespace {

constexpr int levels = 48;  // few enough to read as contours
constexpr std::size_t most_markers = 1000;
constexpr std::array axis_names{"x", "y", "z"};

using Ramp = std::array<std::array<double, 3>, 7>;
constexpr Ramp dark_to_light{{{38, 20, 74},
                              {62, 66, 135},
                              {44, 110, 145},
                              {32, 150, 140},
                              {80, 188, 112},
                              {170, 216, 70},
                              {252, 234, 90}}};
constexpr Ramp blue_to_red{{{24, 68, 130},
                            {62, 136, 190},
                            {164, 204, 226},
                            {246, 245, 242},
                            {244, 184, 150},
                            {210, 96, 72},
                            {140, 22, 36}}};

// Without the closing padding, which a data address does not need.
std::string base64(std::span<const png_byte> bytes) {
  using namespace boost::archive::iterators;
  using Digits = base64_from_binary<transform_width<const png_byte*, 6, 8>>;
  return {Digits(bytes.data()), Digits(bytes.data() + bytes.size())};
}

// Values that reach from zero or above to well below it get a scale that is white at zero.
class Colours {
 public:
  explicit Colours(const std::vector<Slice>& slices) {
    for (const Slice& slice : slices) {
      for (const double value : slice.values.reshaped()) range.include(value);
    }
    const double largest = std::max(-range.low, range.high);
    const bool signs = range.low < -0.05 * largest && range.high > -0.05 * largest;
    if (signs) range = {-largest, largest};
    const Ramp& ramp = signs ? blue_to_red : dark_to_light;
    for (int level = 0; level < levels; ++level) {
      const double t = (level + 0.5) / levels * (ramp.size() - 1);
      const auto below = static_cast<std::size_t>(t);
      for (int c = 0; c < 3; ++c) {
        table_.at(4 * level + c) = static_cast<png_byte>(
            std::lerp(ramp.at(below).at(c), ramp.at(below + 1).at(c), t - std::floor(t)));
      }
      table_.at(4 * level + 3) = 255;
    }
  }

  // The values stretched over the two scales' pixels, and transparent where they are NaN.
  [[nodiscard]] std::string image(const Matrix& values, const Scale& x, const Scale& y) const {
    const Scale level({}, range, 0, levels);
    std::vector<png_byte> pixels;
    for (const double value : values.rowwise().reverse().reshaped()) {
      pixels.push_back(static_cast<png_byte>(
          std::isfinite(value) ? std::clamp(level(value), 0.0, levels - 1.0) : levels));
    }
    png_image header{.version = PNG_IMAGE_VERSION,
                     .width = static_cast<png_uint_32>(values.rows()),
                     .height = static_cast<png_uint_32>(values.cols()),
                     .format = PNG_FORMAT_RGBA_COLORMAP,
                     .flags = PNG_IMAGE_FLAG_FAST,
                     .colormap_entries = levels + 1};
    png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(header);
    std::vector<png_byte> png(size);
    if (png_image_write_to_memory(&header, png.data(), &size, 0, pixels.data(), 0, table_.data()) ==
        0) {
      throw ComputeError("cannot draw a map: {}", header.message);
    }
    return fmt::format(
        "<image x='{:.1f}' y='{:.1f}' width='{:.1f}' height='{:.1f}' preserveAspectRatio='none' "
        "href='data:image/png;base64,{}'/>\n",
        x.from, y.to, x.to - x.from, y.from - y.to, base64({png.data(), size}));
  }

  [[nodiscard]] std::string bar(double left, double bottom, double top) const {
    const Scale x({}, {}, left, left + 12);
    const Scale y({}, range, bottom, top);
    Matrix values(1, levels);
    for (int k = 0; k < levels; ++k)
      values(0, k) = std::lerp(range.low, range.high, (k + 0.5) / levels);
    std::string svg = image(values, x, y);
    for (const Tick& tick : y.ticks(std::min(30.0, (bottom - top) / 6))) {
      svg += fmt::format("<text x='{:.1f}' y='{:.1f}'>{}</text>", x.to + 4, tick.pixel + 4,
                         tick.label);
    }
    return svg;
  }

  Range range;

 private:
  std::array<png_byte, std::size_t{4} * (levels + 1)> table_{};  // the last is transparent
};

// In 3D, a marker far from the slice is faint.
std::string draw_markers(const std::vector<Marker>& markers, const Slice& slice, const Scale& x,
                         const Scale& y) {
  const int normal = 3 - slice.across - slice.up;
  const double near = 0.1 * (slice.high - slice.low).maxCoeff();
  const double radius = markers.size() > 60 ? 2 : 3.5;
  std::string svg;
  for (const Marker& marker : std::span(markers).first(std::min(markers.size(), most_markers))) {
    svg += fmt::format(
        "<circle cx='{:.1f}' cy='{:.1f}' r='{}' fill='{}' stroke='{}'{}><title>{}</title></circle>",
        x(marker.position[slice.across]), y(marker.position[slice.up]), radius,
        marker.probe ? "#1c2430" : "#fff", marker.probe ? "#fff" : "#1c2430",
        std::abs(marker.position[normal] - slice.low[normal]) > near ? " opacity='.3'" : "",
        escape_html(marker.name));
  }
  return svg;
}

}  // namespace

std::string figure(const Map& map) {
  const bool solid = map.slices.size() > 1;
  const Matrix& first = map.slices.front().values;
  const double widening = !solid && first.rows() > 2 * first.cols() ? 2.3 : 1;
  const double side = widening * (map.small ? (solid ? 120 : 170) : (solid ? 255 : 390));
  Index most_pixels = 0;
  for (const Slice& slice : map.slices) {
    most_pixels = std::max({most_pixels, slice.values.rows(), slice.values.cols()});
  }
  const double zoom = side / static_cast<double>(most_pixels);
  const double top = solid ? 22 : 8;

  const Colours colours(map.slices);
  std::string content;
  double right = 0;
  double bottom = 0;
  for (const Slice& slice : map.slices) {
    const auto scale = [&](int axis, double from, double to) {
      return Scale({axis_names.at(axis)}, {slice.low[axis], slice.high[axis]}, from, to);
    };
    const double left = right + (map.small ? 0 : left_margin);
    const Scale x =
        scale(slice.across, left, left + zoom * static_cast<double>(slice.values.rows()));
    const Scale y = scale(slice.up, top + zoom * static_cast<double>(slice.values.cols()), top);
    const auto every = [&](Index count) { return Eigen::seq(0, count - 1, map.small ? 2 : 1); };
    content +=
        colours.image(slice.values(every(slice.values.rows()), every(slice.values.cols())), x, y);
    if (!map.small) content += frame(x, y, false);
    content += draw_markers(map.markers, slice, x, y);
    if (solid) {
      const int normal = 3 - slice.across - slice.up;
      content += fmt::format("<text x='{:.1f}' y='15'>{} = {:.4g}</text>", left,
                             axis_names.at(normal), slice.low[normal]);
    }
    right = x.to + 10;
    bottom = std::max(bottom, y.from);
  }
  content += colours.bar(right, bottom, top);
  return wrap_figure(map.title, right + 62, bottom + (map.small ? 8 : bottom_margin), content);
}

}  // namespace backcast
