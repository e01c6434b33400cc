#include "backcast/fem/field.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <limits>

#include "point_grid.hpp"

namespace backcast {
namespace {

// For each node, the least spacing of the nodes in the cells around it.
std::vector<double> node_spacing(const Space& space) {
  constexpr double far = std::numeric_limits<double>::infinity();
  const int size = space.element().size();
  std::vector<double> spacing(space.node_count(), far);
  for (Index cell = 0; cell < space.mesh().cell_count(); ++cell) {
    const CellMap map = space.mesh().map(cell);
    double least = far;
    for (Index i = 0; i < map.corners.cols(); ++i) {
      for (Index j = 0; j < i; ++j) {
        least = std::min(least, (map.corners.col(i) - map.corners.col(j)).norm());
      }
    }
    for (int i = 0; i < size; ++i) {
      double& here = spacing[space.node(cell, i)];
      here = std::min(here, least / space.element().degree);
    }
  }
  return space.homes().agree(spacing, MPI_MIN, far);
}

std::string show(const Point& point, int dimension) {
  return fmt::format("({:g})", fmt::join(point.data(), point.data() + dimension, ", "));
}

}  // namespace

Vector interpolate(const Space& space, const Expression& expression) {
  expression.require_dimension(space.dimension());
  const Numbering& unknowns = space.unknowns();
  Vector values(unknowns.count());
  together(space.comm(), [&] {
    for (Index i = 0; i < values.size(); ++i)
      values[i] = expression(space.point(unknowns.owned[i]));
  });
  return values;
}

Vector match_nodes(const Space& space, const PointValues& given) {
  constexpr double tolerance = 0.1;  // of the spacing, for coordinates that were rounded
  const int dimension = space.dimension();
  if (given.points.cols() < dimension || given.points.cols() > 3) {
    throw InputError("{} has {} coordinate(s), but the mesh has {} dimension(s)", given.file,
                     given.points.cols(), dimension);
  }
  std::vector<Point> points(given.points.rows(), Point::Zero());
  for (Index i = 0; i < given.points.rows(); ++i) {
    for (Index axis = 0; axis < given.points.cols(); ++axis)
      points[i][axis] = given.points(i, axis);
  }
  const PointGrid grid(std::move(points), dimension);
  const std::vector<double> spacing = node_spacing(space);

  std::vector<Index> row_of(space.node_count(), -1);
  std::vector<unsigned char> used(given.points.rows(), 0);
  together(space.comm(), [&] {
    for (Index node = 0; node < space.node_count(); ++node) {
      const Point margin = Point::Constant(tolerance * spacing[node]);
      grid.for_each_in({space.point(node) - margin, space.point(node) + margin}, [&](Index row) {
        const Index other = std::exchange(row_of[node], row);
        used[row] = 1;
        if (other < 0 || given.values[other] == given.values[row]) return;
        throw InputError("{}: the node at {} has another value at {}; keep one", given.origin(row),
                         show(space.point(node), dimension), given.origin(other));
      });
    }
  });
  MPI_Allreduce(MPI_IN_PLACE, used.data(), static_cast<int>(used.size()), MPI_UNSIGNED_CHAR,
                MPI_MAX, space.comm());
  if (const Index row = std::ranges::find(used, 0) - used.begin(); row < std::ssize(used)) {
    throw InputError("{}: the mesh has no node at {}; a field must be given on the same mesh",
                     given.origin(row), show(grid[row], static_cast<int>(given.points.cols())));
  }

  Vector values(space.unknowns().count());
  together(space.comm(), [&] {
    for (Index i = 0; i < values.size(); ++i) {
      const Index node = space.unknowns().owned[i];
      if (row_of[node] < 0) {
        throw InputError("{} has no value for the node at {}; only Dirichlet nodes may be left out",
                         given.file, show(space.point(node), dimension));
      }
      values[i] = given.values[row_of[node]];
    }
  });
  return values;
}

}  // namespace backcast
