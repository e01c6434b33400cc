#include "locate.hpp"

#include <algorithm>
#include <limits>
#include <numbers>

#include "backcast/petsc/comm.hpp"
#include "point_grid.hpp"

namespace backcast {
namespace {

constexpr std::int64_t no_cell = std::numeric_limits<std::int64_t>::max();

Point nearest_on_segment(const Point& x, const Point& a, const Point& b) {
  return a + std::clamp((x - a).dot(b - a) / (b - a).squaredNorm(), 0.0, 1.0) * (b - a);
}

Point nearer(const Point& x, const Point& a, const Point& b) {
  return (a - x).squaredNorm() <= (b - x).squaredNorm() ? a : b;
}

Point nearest_on_triangle(const Point& x, const Point& a, const Point& b, const Point& c) {
  const Point normal = (b - a).cross(c - a).normalized();
  const auto left_of = [&](const Point& from, const Point& to) {
    return (to - from).cross(x - from).dot(normal) >= 0;
  };
  if (left_of(a, b) && left_of(b, c) && left_of(c, a)) return x - normal * normal.dot(x - a);
  return nearer(x, nearest_on_segment(x, a, b),
                nearer(x, nearest_on_segment(x, b, c), nearest_on_segment(x, c, a)));
}

// A facet of the outside, as seen from a point.
struct Wall {
  Index cell = -1;
  Point nearest = Point::Zero();
  Point normal = Point::UnitX();
  double distance = std::numeric_limits<double>::infinity();
  double width = 0;
};

Wall view_wall(const Mesh& mesh, const Facet& facet, const Point& x) {
  const CellMap map = mesh.map(facet.cell);
  const std::vector<int>& face = reference_cell(mesh.shape()).faces[facet.face];
  const auto corner = [&](std::size_t i) -> Point { return map.corners.col(face[i]); };
  Wall wall{.cell = facet.cell, .nearest = corner(0), .width = map.diameter()};
  if (face.size() == 2) {
    wall.nearest = nearest_on_segment(x, corner(0), corner(1));
    wall.normal = (corner(1) - corner(0)).cross(Point::UnitZ()).normalized();
  }
  for (std::size_t i = 2; i < face.size(); ++i) {
    wall.nearest =
        nearer(x, wall.nearest, nearest_on_triangle(x, corner(0), corner(i - 1), corner(i)));
    wall.normal = (corner(i - 1) - corner(0)).cross(corner(i) - corner(0)).normalized();
  }
  wall.distance = (wall.nearest - x).stableNorm();
  return wall;
}

template <class Visit>
void for_each_wall(const Mesh& mesh, const Point& x, const Visit& visit) {
  for (const Facet& facet : mesh.tags().facets) {
    if (mesh.tags().exterior[facet.label] != 0) visit(view_wall(mesh, facet, x));
  }
}

}  // namespace

std::vector<Location> locate(const Mesh& mesh, std::vector<Point> points) {
  constexpr double slack = 1e-9;  // of a cell's size
  std::vector<Location> locations(points.size());
  if (points.empty()) return locations;
  std::vector<std::int64_t> holder(points.size(), no_cell);
  const PointGrid grid(std::move(points), mesh.dimension());
  for (Index cell = 0; cell < mesh.cell_count(); ++cell) {
    const CellMap map = mesh.map(cell);
    grid.for_each_in(box_around(map, 0, slack), [&](Index i) {
      if (mesh.tags().cell_numbers[cell] > holder[i]) return;
      const Point reference = map.reference_of(grid[i]);
      if (depth_inside(mesh.shape(), reference) < -slack) return;
      holder[i] = mesh.tags().cell_numbers[cell];
      locations[i] = {true, cell, reference};
    });
  }
  std::vector<std::int64_t> lowest(holder.size());
  MPI_Allreduce(holder.data(), lowest.data(), static_cast<int>(holder.size()), MPI_INT64_T, MPI_MIN,
                mesh.comm());
  for (std::size_t i = 0; i < holder.size(); ++i) {
    if (holder[i] != lowest[i]) locations[i] = {.found = true};
  }
  return locations;
}

WallPoint project_on_wall(const Mesh& mesh, const Point& point) {
  MPI_Comm comm = mesh.comm();
  const auto order = [&](const Wall& wall) {
    return std::pair(wall.distance, wall.cell < 0 ? no_cell : mesh.tags().cell_numbers[wall.cell]);
  };
  Wall best;
  for_each_wall(mesh, point, [&](const Wall& wall) {
    if (order(wall) < order(best)) best = wall;
  });
  const double distance = min_over(comm, best.distance);
  const std::int64_t number =
      min_over(comm, best.distance == distance ? order(best).second : no_cell);
  const bool mine = best.cell >= 0 && order(best).second == number;
  broadcast(comm, std::span(&best, 1), max_over(comm, mine ? rank_of(comm) : 0));

  // A chord that turns by an angle from its neighbour is an eighth of angle times length from its
  // arc. Twice that is allowed, and a little for rounded coordinates. Sharper turns are edges.
  constexpr double sharpest = 0.35 * std::numbers::pi;
  double turn = 0;
  for_each_wall(mesh, best.nearest, [&](const Wall& wall) {
    const double angle = std::acos(std::min(1.0, wall.normal.dot(best.normal)));
    if (wall.distance < 0.75 * best.width && angle < sharpest) turn = std::max(turn, angle);
  });
  WallPoint result{
      {.found = true}, best.nearest, distance, best.width * (max_over(comm, turn) / 4 + 0.005)};
  if (mine) result.location = {true, best.cell, mesh.map(best.cell).reference_of(best.nearest)};
  return result;
}

}  // namespace backcast
