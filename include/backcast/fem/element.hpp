#pragma once

#include <array>
#include <vector>

#include "backcast/linalg/matrix.hpp"

// Lagrange elements on reference cells in the unit cube, with nodes in VTK's order.
namespace backcast {

/// A position. Coordinates beyond the mesh's dimension are zero.
using Point = Eigen::Vector3d;

enum class Shape { segment, triangle, quadrilateral, tetrahedron, hexahedron };

/// Lengths from its inverse up to this leave room for their powers in a double.
constexpr double max_length = 1e30;

constexpr int max_corners = 8;
constexpr int max_cell_nodes = 27;

/// A number, or a column of three, for each node of a cell.
using NodeValues = Eigen::Matrix<double, Eigen::Dynamic, 1, 0, max_cell_nodes, 1>;
using NodeVectors = Eigen::Matrix<double, 3, Eigen::Dynamic, 0, 3, max_cell_nodes>;

struct ReferenceCell {
  int dimension = 0;
  int corners = 0;
  bool simplex = false;
  std::vector<Point> nodes;                ///< of degree 2, beginning with the corners
  std::vector<std::vector<int>> faces;     ///< their corners, in cyclic order
  std::vector<std::vector<int>> children;  ///< the cell halved, as nodes, keeping its orientation
};

const ReferenceCell& reference_cell(Shape shape);

/// How far a point is inside the reference cell; negative outside it.
double depth_inside(Shape shape, const Point& reference);

struct Element {
  Shape shape = Shape::segment;
  int degree = 1;  ///< 1 or 2

  [[nodiscard]] int dimension() const { return reference_cell(shape).dimension; }
  [[nodiscard]] int size() const;  ///< the number of nodes
  [[nodiscard]] NodeValues values(const Point& reference) const;
  [[nodiscard]] NodeVectors gradients(const Point& reference) const;
  [[nodiscard]] std::vector<int> face_nodes(int face) const;
};

/// A point of a reference cell, with the basis functions of an element and of its geometry.
struct Sample {
  Sample(const Element& element, const Point& reference, double quadrature_weight = 1);

  double weight;
  NodeValues values;
  NodeVectors gradients;
  NodeValues corner_values;
  NodeVectors corner_gradients;
};

/// Gauss quadrature with this many points in each direction.
std::vector<Sample> cell_rule(const Element& element, int points);

/// Gauss quadrature on one face, whose measure is that of the parallelogram of its tangents.
struct FaceRule {
  std::vector<Sample> samples;
  std::vector<Point> tangents;
};
FaceRule face_rule(const Element& element, int face, int points);

/// The map from the reference cell to a cell of a mesh.
struct CellMap {
  Shape shape = Shape::segment;
  int dimension = 0;
  Eigen::Matrix<double, 3, Eigen::Dynamic, 0, 3, max_corners> corners;

  [[nodiscard]] Point position(const Sample& sample) const;
  [[nodiscard]] Point position(const Point& reference) const;

  /// Completed by the identity beyond the cell's dimension.
  [[nodiscard]] Eigen::Matrix3d jacobian(const Sample& sample) const;

  /// The diagonal of the box around the cell.
  [[nodiscard]] double diameter() const;

  /// The length, area or volume that a sample stands for.
  [[nodiscard]] double measure(const Sample& sample) const;
  [[nodiscard]] double measure(const FaceRule& face, const Sample& sample) const;

  /// The inverse map. Only for positions in or near the cell is it accurate.
  [[nodiscard]] Point reference_of(const Point& position) const;
};

}  // namespace backcast
