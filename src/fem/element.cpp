#include "backcast/fem/element.hpp"

#include <petscdt.h>

#include <Eigen/Geometry>
#include <Eigen/LU>
#include <algorithm>

#include "backcast/petsc/error.hpp"

namespace backcast {
namespace {

using CornerLists = std::vector<std::vector<int>>;

// Each further node is midway between two corners. Each corner has a child that is the cell
// shrunk towards it, and a simplex has inner ones besides.
ReferenceCell make_cell(int dimension, std::vector<Point> corners, const CornerLists& between,
                        CornerLists faces, const CornerLists& inner_children) {
  const int count = static_cast<int>(corners.size());
  ReferenceCell cell{dimension, count, count == dimension + 1, corners, std::move(faces), {}};
  for (const auto& ends : between) {
    cell.nodes.emplace_back((corners[ends[0]] + corners[ends[1]]) / 2);
  }
  for (const Point& anchor : corners) {
    std::vector<int>& child = cell.children.emplace_back();
    for (const Point& corner : corners) {
      const auto node = std::ranges::find(cell.nodes, Point((anchor + corner) / 2));
      child.push_back(static_cast<int>(node - cell.nodes.begin()));
    }
  }
  cell.children.insert(cell.children.end(), inner_children.begin(), inner_children.end());
  return cell;
}

// The affine functions that vanish on the faces: barycentric coordinates on a simplex, and
// x, 1 - x, y, 1 - y and so on otherwise.
struct Affine {
  double constant;
  Point slope;
  double operator()(const Point& x) const { return constant + slope.dot(x); }
};

template <class Visit>
void for_each_face_function(const ReferenceCell& cell, const Visit& visit) {
  Affine last{1, Point::Zero()};
  for (int axis = 0; axis < cell.dimension; ++axis) {
    visit(Affine{0, Point::Unit(axis)});
    if (!cell.simplex) visit(Affine{1, -Point::Unit(axis)});
    last.slope[axis] = -1;
  }
  if (cell.simplex) visit(last);
}

// A basis function is a product with a factor for each face that its node is not on.
std::pair<double, Point> basis_function(const Element& element, int node, const Point& x) {
  const ReferenceCell& cell = reference_cell(element.shape);
  double value = 1;
  Point gradient = Point::Zero();
  for_each_face_function(cell, [&](const Affine& height) {
    const int steps = static_cast<int>(element.degree * height(cell.nodes[node]));
    for (int step = 0; step < steps; ++step) {
      const double factor = (element.degree * height(x) - step) / (step + 1);
      gradient = gradient * factor + value * element.degree / (step + 1) * height.slope;
      value *= factor;
    }
  });
  return {value, gradient};
}

struct WeightedPoint {
  Point x;
  double weight;
};

// A product of Gauss rules. A simplex is a collapsed cube, whose Jacobian Gauss-Jacobi absorbs.
std::vector<WeightedPoint> gauss_points(int dimension, bool simplex, int count) {
  std::vector<WeightedPoint> rule = {{Point::Zero(), 1}};
  std::vector<double> x(count);
  std::vector<double> weight(count);
  for (int axis = 0; axis < dimension; ++axis) {
    const int power = simplex ? axis : 0;
    check(PetscDTGaussJacobiQuadrature(count, -1, 1, power, 0, x.data(), weight.data()));
    std::vector<WeightedPoint> next;
    for (int i = 0; i < count; ++i) {
      const double t = (x[i] + 1) / 2;
      for (WeightedPoint point : rule) {
        if (simplex) point.x *= 1 - t;
        point.x[axis] = t;
        point.weight *= weight[i] / (2 << power);
        next.push_back(point);
      }
    }
    rule = std::move(next);
  }
  return rule;
}

}  // namespace

const ReferenceCell& reference_cell(Shape shape) {
  // clang-format off
  static const std::array<ReferenceCell, 5> cells = {
      make_cell(1, {{0, 0, 0}, {1, 0, 0}}, {{0, 1}}, {{0}, {1}}, {}),
      make_cell(2, {{0, 0, 0}, {1, 0, 0}, {0, 1, 0}},
                {{0, 1}, {1, 2}, {2, 0}},
                {{0, 1}, {1, 2}, {2, 0}},
                {{3, 4, 5}}),
      make_cell(2, {{0, 0, 0}, {1, 0, 0}, {1, 1, 0}, {0, 1, 0}},
                {{0, 1}, {1, 2}, {2, 3}, {3, 0}, {0, 2}},
                {{0, 1}, {1, 2}, {2, 3}, {3, 0}}, {}),
      make_cell(3, {{0, 0, 0}, {1, 0, 0}, {0, 1, 0}, {0, 0, 1}},
                {{0, 1}, {1, 2}, {2, 0}, {0, 3}, {1, 3}, {2, 3}},
                {{0, 2, 1}, {0, 1, 3}, {1, 2, 3}, {2, 0, 3}},
                {{6, 8, 4, 5}, {6, 8, 5, 9}, {6, 8, 9, 7}, {6, 8, 7, 4}}),
      make_cell(3, {{0, 0, 0}, {1, 0, 0}, {1, 1, 0}, {0, 1, 0},
                    {0, 0, 1}, {1, 0, 1}, {1, 1, 1}, {0, 1, 1}},
                {{0, 1}, {1, 2}, {2, 3}, {3, 0}, {4, 5}, {5, 6}, {6, 7}, {7, 4},
                 {0, 4}, {1, 5}, {2, 6}, {3, 7},
                 {0, 7}, {1, 6}, {0, 5}, {3, 6}, {0, 2}, {4, 6}, {0, 6}},
                {{0, 4, 7, 3}, {1, 2, 6, 5}, {0, 1, 5, 4}, {3, 7, 6, 2}, {0, 3, 2, 1}, {4, 5, 6, 7}},
                {})};
  // clang-format on
  return cells[static_cast<int>(shape)];
}

double depth_inside(Shape shape, const Point& reference) {
  if (!reference.allFinite()) return -1;
  double depth = 1;
  for_each_face_function(reference_cell(shape),
                         [&](const Affine& height) { depth = std::min(depth, height(reference)); });
  return depth;
}

int Element::size() const {
  const ReferenceCell& cell = reference_cell(shape);
  return degree == 1 ? cell.corners : static_cast<int>(cell.nodes.size());
}

NodeValues Element::values(const Point& reference) const {
  NodeValues result(size());
  for (int i = 0; i < result.size(); ++i) result[i] = basis_function(*this, i, reference).first;
  return result;
}

NodeVectors Element::gradients(const Point& reference) const {
  NodeVectors result(3, size());
  for (int i = 0; i < result.cols(); ++i) {
    result.col(i) = basis_function(*this, i, reference).second;
  }
  return result;
}

std::vector<int> Element::face_nodes(int face) const {
  const ReferenceCell& cell = reference_cell(shape);
  std::vector<int> result;
  for (int i = 0; i < size(); ++i) {
    const NodeValues weights = Element{shape, 1}.values(cell.nodes[i]);
    double on_face = 0;  // exact, as the weights are powers of two
    for (const int corner : cell.faces[face]) on_face += weights[corner];
    if (on_face == 1) result.push_back(i);
  }
  return result;
}

Sample::Sample(const Element& element, const Point& reference, double quadrature_weight)
    : weight(quadrature_weight),
      values(element.values(reference)),
      gradients(element.gradients(reference)),
      corner_values(Element{element.shape, 1}.values(reference)),
      corner_gradients(Element{element.shape, 1}.gradients(reference)) {}

std::vector<Sample> cell_rule(const Element& element, int points) {
  const ReferenceCell& cell = reference_cell(element.shape);
  std::vector<Sample> rule;
  for (const auto& [x, weight] : gauss_points(cell.dimension, cell.simplex, points)) {
    rule.emplace_back(element, x, weight);
  }
  return rule;
}

FaceRule face_rule(const Element& element, int face, int points) {
  const ReferenceCell& cell = reference_cell(element.shape);
  const std::vector<int>& corners = cell.faces[face];
  const Point origin = cell.nodes[corners[0]];
  FaceRule rule;
  if (cell.dimension > 1) rule.tangents.emplace_back(cell.nodes[corners[1]] - origin);
  if (cell.dimension > 2) rule.tangents.emplace_back(cell.nodes[corners.back()] - origin);
  for (const auto& [x, weight] : gauss_points(cell.dimension - 1, cell.simplex, points)) {
    Point reference = origin;
    for (int i = 0; i < cell.dimension - 1; ++i) reference += x[i] * rule.tangents[i];
    rule.samples.emplace_back(element, reference, weight);
  }
  return rule;
}

Point CellMap::position(const Sample& sample) const {
  return corners.lazyProduct(sample.corner_values);
}

Point CellMap::position(const Point& reference) const {
  return corners.lazyProduct(Element{shape, 1}.values(reference));
}

Eigen::Matrix3d CellMap::jacobian(const Sample& sample) const {
  Eigen::Matrix3d result = Eigen::Matrix3d::Identity();
  if (corners.cols() == dimension + 1) {
    for (int i = 0; i < dimension; ++i) result.col(i) = corners.col(i + 1) - corners.col(0);
    return result;
  }
  result.leftCols(dimension).setZero();
  for (Index i = 1; i < corners.cols(); ++i) {
    result += (corners.col(i) - corners.col(0)) * sample.corner_gradients.col(i).transpose();
  }
  return result;
}

double CellMap::diameter() const {
  return (corners.rowwise().maxCoeff() - corners.rowwise().minCoeff()).norm();
}

double CellMap::measure(const Sample& sample) const {
  return sample.weight * jacobian(sample).determinant();
}

double CellMap::measure(const FaceRule& face, const Sample& sample) const {
  if (dimension == 1) return sample.weight;
  const Eigen::Matrix3d stretch = jacobian(sample);
  const Point edge = stretch * face.tangents[0];
  return sample.weight * (dimension == 2 ? edge : edge.cross(stretch * face.tangents[1])).norm();
}

Point CellMap::reference_of(const Point& position) const {
  const ReferenceCell& cell = reference_cell(shape);
  Point reference = cell.simplex ? cell.nodes.front() : cell.nodes.back();
  for (int iteration = 0; iteration < 30; ++iteration) {  // Newton's method
    const Sample sample({shape, 1}, reference);
    const Point step = jacobian(sample).inverse() * (position - this->position(sample));
    reference += step;
    if (cell.simplex || step.norm() < 1e-7) return reference;
  }
  return Point::Constant(-1);
}

}  // namespace backcast
