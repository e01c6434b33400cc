#pragma once

#include <Eigen/Geometry>
#include <cmath>
#include <numeric>
#include <vector>

#include "backcast/fem/element.hpp"

namespace backcast {

/// Points sorted into a grid of buckets, to find those in a small box.
class PointGrid {
 public:
  PointGrid(std::vector<Point> points, int dimension) : points_(std::move(points)) {
    for (const Point& point : points_) bounds_.extend(point);
    const double per_axis = std::ceil(std::pow(points_.size() + 64, 1.0 / dimension));
    for (int axis = 0; axis < dimension; ++axis) {
      const double density = per_axis / bounds_.sizes()[axis];
      if (!(density > 0 && std::isfinite(density))) continue;
      density_[axis] = density;
      counts_[axis] = static_cast<Index>(per_axis);
    }
    starts_.resize(counts_.prod() + 1);
    for (const Point& point : points_) ++starts_[flatten(bucket_of(point))];
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    members_.resize(points_.size());
    for (Index i = std::ssize(points_) - 1; i >= 0; --i) {
      members_[--starts_[flatten(bucket_of(points_[i]))]] = i;
    }
  }

  [[nodiscard]] const Point& operator[](Index i) const { return points_[i]; }

  /// Visits the index of every point in the box.
  template <class Visit>
  void for_each_in(const Eigen::AlignedBox3d& box, const Visit& visit) const {
    if (!bounds_.intersects(box)) return;
    const Bucket low = bucket_of(box.min());
    const Bucket high = bucket_of(box.max());
    for (Index z = low[2]; z <= high[2]; ++z) {
      for (Index y = low[1]; y <= high[1]; ++y) {
        const Index end = starts_[flatten({high[0], y, z}) + 1];
        for (Index at = starts_[flatten({low[0], y, z})]; at < end; ++at) {
          if (box.contains(points_[members_[at]])) visit(members_[at]);
        }
      }
    }
  }

 private:
  using Bucket = Eigen::Array<Index, 3, 1>;

  [[nodiscard]] Bucket bucket_of(const Point& point) const {
    Bucket bucket;
    for (int axis = 0; axis < 3; ++axis) {
      const double place = (point[axis] - bounds_.min()[axis]) * density_[axis];
      const auto last = static_cast<double>(counts_[axis] - 1);
      bucket[axis] = place > 0 ? static_cast<Index>(std::min(place, last)) : 0;
    }
    return bucket;
  }

  [[nodiscard]] Index flatten(const Bucket& bucket) const {
    return bucket[0] + counts_[0] * (bucket[1] + counts_[1] * bucket[2]);
  }

  std::vector<Point> points_;
  Eigen::AlignedBox3d bounds_;
  Point density_ = Point::Zero();
  Bucket counts_ = Bucket::Ones();
  std::vector<Index> starts_;
  std::vector<Index> members_;
};

/// The box around a cell, widened by a margin.
inline Eigen::AlignedBox3d box_around(const CellMap& map, double margin, double relative_margin) {
  Eigen::AlignedBox3d box;
  for (Index i = 0; i < map.corners.cols(); ++i) box.extend(map.corners.col(i));
  const Point widening = Point::Constant(margin) + relative_margin * box.sizes();
  return {box.min() - widening, box.max() + widening};
}

}  // namespace backcast
