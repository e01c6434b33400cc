#pragma once

#include <vector>

#include "backcast/fem/element.hpp"

namespace backcast {

/// Integrals of a cell's basis functions over its part within a ball. Where the sphere cuts the
/// cell, it is subdivided and the ball's edge is blurred over a fraction of the radius.
class BallRule {
 public:
  explicit BallRule(const Element& element);

  [[nodiscard]] NodeValues integrate(const CellMap& map, const Point& centre, double radius) const;

  /// Beyond this many radii the weight is zero.
  static constexpr double reach = 1.125;

 private:
  struct Task;
  void add_part(Task& task, const CellMap& part) const;

  Element element_;
  std::vector<Sample> rule_;
  std::vector<NodeValues> node_weights_;  // of the corners, for each node of degree 2
};

}  // namespace backcast
