#include "backcast/report/states.hpp"

#include "backcast/linalg/block.hpp"
#include "drawing.hpp"

namespace backcast {

StatePictures::StatePictures(MPI_Comm comm, const std::optional<NodalMesh>& mesh,
                             std::vector<Marker> markers)
    : comm_(comm), markers_(std::move(markers)) {
  if (mesh) slicer_.emplace(comm, *mesh);
}

std::string StatePictures::figure(const std::string& title, const Vector& state) const {
  return draw(title, state, false);
}

std::string StatePictures::thumbnail(const std::string& title, const Vector& state) const {
  return draw(title, state, true);
}

std::string StatePictures::band(const std::string& title, const Vector& mean,
                                const Vector& std) const {
  Series middle = line(mean);
  middle.name = "mean";
  const Series spread{
      "within 2 standard deviations", middle.x, line(mean - 2 * std).y, Style::band, 0,
      line(mean + 2 * std).y};
  return plot({.title = title, .series = {spread, middle}});
}

std::string StatePictures::draw(const std::string& title, const Vector& state, bool small) const {
  if (curves()) return plot({.title = title, .series = {line(state)}, .small = small});
  const Map map{title, (*slicer_)(state), small ? std::vector<Marker>() : markers_, small};
  std::string html;
  on_root(comm_, [&] { html = backcast::figure(map); });
  return html;
}

Series StatePictures::line(const Vector& state) const {
  if (!slicer_) {
    const Vector whole = gather(comm_, Block(state));
    return {.x = counting(whole.size()), .y = values_of(whole)};
  }
  const Slice slice = (*slicer_)(state).front();
  Series series{.y = values_of(slice.values.col(0))};
  for (Index i = 0; i < slice.values.rows(); ++i) series.x.push_back(slice.centre(i, 0).x());
  return series;
}

// With the markers along its foot.
std::string StatePictures::plot(Plot plot) const {
  if (rank_of(comm_) != 0) return "";
  plot.x = slicer_ ? Axis{"x"} : Axis{.label = "state", .whole = true};
  Range range;
  for (const double value : plot.series.front().y) range.include(value);
  for (const bool probes : {false, true}) {
    Series marks{
        probes ? "probes" : "sensors", {}, {}, probes ? Style::dots : Style::rings, Series::black};
    for (const Marker& marker : markers_) {
      if (marker.probe == probes) marks.x.push_back(marker.position.x());
    }
    marks.y.assign(marks.x.size(), range.low);
    if (!marks.x.empty() && !plot.small) plot.series.push_back(std::move(marks));
  }
  return backcast::figure(plot);
}

}  // namespace backcast
