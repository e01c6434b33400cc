#include "backcast/report/plot.hpp"

#include <fmt/format.h>

#include <array>
#include <numeric>
#include <unordered_set>

#include "backcast/report/page.hpp"
#include "drawing.hpp"

namespace backcast {
namespace {

// Okabe and Ito's colours, which stay distinct under colour blindness.
constexpr std::array palette{"#0072b2", "#d55e00", "#009e73", "#cc79a7",
                             "#e69f00", "#56b4e9", "#1c2430", "#8c6d31"};

const char* colour_of(const Series& series) {
  return series.colour == Series::grey ? "#7b8594" : palette.at(series.colour % palette.size());
}

// The points of a line that fall in one column of pixels.
struct Column {
  double x;
  double first;
  double last;
  Range range;
  bool after_gap;
};

std::vector<Column> columns_of(const std::vector<double>& xs, const std::vector<double>& ys,
                               const Scale& x, const Scale& y) {
  std::vector<Column> columns;
  bool gap = true;
  for (std::size_t i = 0; i < xs.size(); ++i) {
    const double px = x(xs[i]);
    const double py = y(ys.at(i));
    if (!std::isfinite(px + py)) {
      gap = true;
      continue;
    }
    if (columns.empty() || std::abs(px - columns.back().x) >= 1) {
      columns.push_back({px, py, py, {}, gap});
    }
    columns.back().last = py;
    columns.back().range.include(py);
    gap = false;
  }
  return columns;
}

std::string line_path(const Series& series, const Scale& x, const Scale& y) {
  std::string path;
  for (const Column& column : columns_of(series.x, series.y, x, y)) {
    path += fmt::format("{}{:.1f} {:.1f}", column.after_gap ? 'M' : 'L', column.x, column.first);
    if (column.range.high - column.range.low > 1) {
      path +=
          fmt::format("V{:.0f}V{:.0f}V{:.1f}", column.range.low, column.range.high, column.last);
    } else if (column.after_gap) {
      path += "h0";  // so that a lone point shows
    }
  }
  return path;
}

// Pixels count downwards, so a band's top is the least of them.
std::string band_path(const Series& series, const Scale& x, const Scale& y) {
  const std::vector<Column> top = columns_of(series.x, series.upper, x, y);
  const std::vector<Column> bottom = columns_of(series.x, series.y, x, y);
  std::string path;
  const auto add = [&](double px, double py) {
    path += fmt::format("{}{:.1f} {:.1f}", path.empty() ? 'M' : 'L', px, py);
  };
  for (const Column& column : top) add(column.x, column.range.low);
  for (auto column = bottom.rbegin(); column != bottom.rend(); ++column) {
    add(column->x, column->range.high);
  }
  return path;
}

// A stroke of no length with round ends is a dot. One that others would hide is left out.
std::string dots_path(const Series& series, const Scale& x, const Scale& y) {
  const double cell = series.x.size() > 2000 ? 3 : 1;
  std::unordered_set<long> taken;
  std::string path;
  for (std::size_t i = 0; i < series.x.size(); ++i) {
    const double px = x(series.x[i]);
    const double py = y(series.y.at(i));
    if (!std::isfinite(px + py)) continue;
    if (taken.insert(std::lround(px / cell) * 4096 + std::lround(py / cell)).second) {
      path += fmt::format("M{:.1f} {:.1f}h0", px, py);
    }
  }
  return path;
}

std::string stroke(const std::string& path, std::string_view colour, double width,
                   std::string_view more = "") {
  return fmt::format(
      "<path d='{}' fill='none' stroke='{}' stroke-width='{}' stroke-linecap='round' "
      "stroke-linejoin='round'{}/>\n",
      path, colour, width, more);
}

std::string draw(const Series& series, const Scale& x, const Scale& y, double dot) {
  const char* colour = colour_of(series);
  switch (series.style) {
    case Style::line:
      return stroke(line_path(series, x, y), colour, 1.8);
    case Style::dashed:
      return stroke(line_path(series, x, y), colour, 1.5, " stroke-dasharray='5 5'");
    case Style::dots:
      return stroke(dots_path(series, x, y), colour, dot);
    case Style::rings: {
      const std::string path = dots_path(series, x, y);
      return stroke(path, colour, 8) + stroke(path, "#fff", 4);
    }
    case Style::band:
      break;
  }
  return fmt::format("<path d='{}' fill='{}' opacity='.22'/>\n", band_path(series, x, y), colour);
}

std::string legend(const Plot& plot) {
  const Scale x({}, {0, 1}, 2, 22);
  const Scale y({}, {0, 1}, 10, 0);
  std::string entries;
  for (const Series& series : plot.series) {
    if (series.name.empty()) continue;
    Series key{"", {0, 1}, {0.5, 0.5}, series.style, series.colour, {1, 1}};
    if (series.style == Style::band) key.y = {0, 0};
    if (series.style == Style::dots || series.style == Style::rings) key.x = {0.5};
    entries += fmt::format("<span><svg width='24' height='10'>{}</svg>{}</span>",
                           draw(key, x, y, 5), escape_html(series.name));
  }
  return entries.empty() ? "" : fmt::format("<div class='legend'>{}</div>", entries);
}

}  // namespace

std::string figure(const Plot& plot) {
  Range across;
  Range up;
  const auto shows = [](const Axis& axis, double value) {
    return std::isfinite(value) && (!axis.logarithmic || value > 0);
  };
  for (const Series& series : plot.series) {
    for (const std::vector<double>* values : {&series.y, &series.upper}) {
      for (std::size_t i = 0; i < values->size(); ++i) {
        if (!shows(plot.x, series.x.at(i)) || !shows(plot.y, (*values)[i])) continue;
        across.include(series.x[i]);
        up.include((*values)[i]);
      }
    }
  }
  const double width = plot.small ? 340 : 525;
  const double height = plot.small ? 200 : 340;
  const Scale x(plot.x, across, left_margin, width - 14, 0.02);
  const Scale y(plot.y, up, height - bottom_margin, 8, 0.05);
  std::string content = frame(x, y, true);
  for (const Series& series : plot.series) content += draw(series, x, y, plot.small ? 3 : 5);
  return wrap_figure(plot.title, width, height, content, legend(plot));
}

std::vector<double> counting(std::size_t count, double first) {
  std::vector<double> numbers(count);
  std::iota(numbers.begin(), numbers.end(), first);
  return numbers;
}

}  // namespace backcast
