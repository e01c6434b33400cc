#include "ball.hpp"

#include <Eigen/LU>
#include <algorithm>

#include "point_grid.hpp"

namespace backcast {

struct BallRule::Task {
  const CellMap& map;
  Point centre;
  double radius;
  double blur;
  NodeValues sum;
};

BallRule::BallRule(const Element& element) : element_(element), rule_(cell_rule(element, 2)) {
  for (const Point& node : reference_cell(element.shape).nodes) {
    node_weights_.push_back(Element{element.shape, 1}.values(node));
  }
}

NodeValues BallRule::integrate(const CellMap& map, const Point& centre, double radius) const {
  const ReferenceCell& reference = reference_cell(element_.shape);
  const double blur = std::array{1e-3, 0.03, 0.25}[reference.dimension - 1];
  // Blurring widens the ball's second moment, which a slightly smaller radius restores.
  const double shrinking = 1 - (2 * reference.dimension + 1) * blur * blur / 24;
  Task task{map, centre, radius * shrinking, radius * blur, NodeValues::Zero(element_.size())};
  CellMap whole = map;
  for (int i = 0; i < reference.corners; ++i) whole.corners.col(i) = reference.nodes[i];
  add_part(task, whole);
  return task.sum;
}

// A part maps the reference cell into itself.
void BallRule::add_part(Task& task, const CellMap& part) const {
  CellMap image = part;
  for (Index i = 0; i < part.corners.cols(); ++i) {
    image.corners.col(i) = task.map.position(Point(part.corners.col(i)));
  }
  const double nearest = box_around(image, 0, 0).exteriorDistance(task.centre);
  if (nearest >= task.radius + task.blur / 2) return;
  const double farthest = (image.corners.colwise() - task.centre).colwise().norm().maxCoeff();
  if (farthest > task.radius - task.blur / 2 && image.diameter() > 2.1 * task.blur) {
    for (const std::vector<int>& nodes : reference_cell(element_.shape).children) {
      CellMap child = part;
      for (Index i = 0; i < child.corners.cols(); ++i) {
        child.corners.col(i) = part.corners.lazyProduct(node_weights_[nodes[i]]);
      }
      add_part(task, child);
    }
    return;
  }
  for (const Sample& sample : rule_) {
    const double depth = task.radius - (image.position(sample) - task.centre).norm();
    const double weight = std::clamp(0.5 + depth / task.blur, 0.0, 1.0);
    if (weight > 0) {
      task.sum += weight * image.measure(sample) * element_.values(part.position(sample));
    }
  }
}

}  // namespace backcast
