#include "drawing.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "backcast/report/page.hpp"

namespace backcast {
namespace {

// The smallest of 1, 2 and 5 times a power of ten that is no less than `least`.
double round_step(double least) {
  const double power = std::pow(10, std::floor(std::log10(least)));
  for (const double factor : {1, 2, 5}) {
    if (factor * power >= least) return factor * power;
  }
  return 10 * power;
}

std::string power_of_ten(double exponent) {
  if (exponent >= -2 && exponent <= 3) return fmt::format("{:g}", std::pow(10, exponent));
  return fmt::format("10<tspan dy='-5' font-size='9'>{:g}</tspan>", exponent);
}

std::string text(double x, double y, std::string_view anchor, std::string_view content) {
  return fmt::format("<text x='{:.1f}' y='{:.1f}' text-anchor='{}'>{}</text>", x, y, anchor,
                     content);
}

}  // namespace

Scale::Scale(Axis axis, Range range, double from_pixel, double to_pixel, double margin)
    : from(from_pixel), to(to_pixel), axis_(std::move(axis)) {
  if (range.low > range.high) range = {1, 1};
  if (axis_.logarithmic) range = {std::log10(range.low), std::log10(range.high)};
  const double size = std::max(std::abs(range.low), std::abs(range.high));
  double extra = margin * (range.high - range.low);
  if (range.high - range.low <= 1e-10 * size || size < 1e-290) {
    extra = axis_.logarithmic || axis_.whole || size < 1e-290 ? 1 : 0.1 * size;
  }
  low_ = range.low - extra;
  span_ = range.high - range.low + 2 * extra;
}

std::vector<Tick> Scale::ticks(double spacing) const {
  // Less than two decades have too few powers of ten, and get evenly spaced values.
  const bool decades = axis_.logarithmic && span_ >= 2;
  const bool unlogged = axis_.logarithmic && !decades;
  const double low = unlogged ? std::pow(10, low_) : low_;
  const double high = unlogged ? std::pow(10, low_ + span_) : low_ + span_;
  const double least = (high - low) * std::min(0.4, spacing / std::abs(to - from));
  const double step = round_step(decades || axis_.whole ? std::max(1.0, least) : least);
  const double first = std::ceil(low / step - 1e-9);
  std::vector<Tick> result;
  for (int i = 0; first + i <= high / step + 1e-9 && i < 100; ++i) {
    const double value = (first + i) * step + 0.0;  // never "-0"
    const bool plain = step >= 1e-4 && std::max(-low, high) < 1e6;
    std::string label = fmt::format("{:.12g}", value);
    if (!plain && value != 0) {
      const int digits = static_cast<int>(std::log10(std::abs(value) / step) + 1);
      label = fmt::format("{:.{}g}", value, digits + (std::fmod(first + i, 10) != 0 ? 1 : 0));
    }
    result.push_back(
        {place(unlogged ? std::log10(value) : value), decades ? power_of_ten(value) : label});
  }
  return result;
}

std::string frame(const Scale& x, const Scale& y, bool grid) {
  std::string lines;
  std::string labels;
  for (const Tick& tick : x.ticks(55)) {
    lines += fmt::format("M{:.1f} {:.1f}V{:.1f}", tick.pixel, y.from + 4, grid ? y.to : y.from);
    labels += text(tick.pixel, y.from + 18, "middle", tick.label);
  }
  for (const Tick& tick : y.ticks(32)) {
    lines += fmt::format("M{:.1f} {:.1f}H{:.1f}", x.from - 4, tick.pixel, grid ? x.to : x.from);
    labels += text(x.from - 7, tick.pixel + 4, "end", tick.label);
  }
  labels += text((x.from + x.to) / 2, y.from + 35, "middle", escape_html(x.label()));
  labels += fmt::format("<g transform='translate({:.1f} {:.1f}) rotate(-90)'>{}</g>",
                        x.from - left_margin + 11, (y.from + y.to) / 2,
                        text(0, 0, "middle", escape_html(y.label())));
  return fmt::format(
      "<path d='{}' stroke='{}'/><path d='M{:.1f} {:.1f}H{:.1f}V{:.1f}H{:.1f}z' fill='none' "
      "stroke='#9aa4b2'/>{}\n",
      lines, grid ? "#e8ebef" : "#9aa4b2", x.from, y.from, x.to, y.to, x.from, labels);
}

std::string wrap_figure(const std::string& title, double width, double height,
                        const std::string& content, const std::string& below) {
  return fmt::format(
      "<figure style='width:{1:.0f}px'><figcaption>{0}</figcaption>\n<svg role='img' "
      "aria-label='{0}' width='{1:.0f}' height='{2:.0f}' viewBox='0 0 {1:.0f} {2:.0f}'>\n{3}</svg>"
      "{4}</figure>\n",
      escape_html(title), width, height, content, below);
}

}  // namespace backcast
