#include "backcast/report/slices.hpp"

#include <Eigen/LU>
#include <cmath>

namespace backcast {
namespace {

constexpr Index cells_per_batch = 1 << 17;  // whose corners are fetched together
constexpr double slack = 1e-9;              // of a cell: a pixel on a face belongs to both sides

Index longest_side(int dimension) { return dimension == 3 ? 200 : 400; }

bool inside(const Point& reference, bool simplex) {
  return reference.minCoeff() >= -slack &&
         (simplex ? reference.sum() : reference.maxCoeff()) <= 1 + slack;
}

// Simplices and parallelepipeds need no iteration to map a position to the reference cell.
std::optional<Eigen::Matrix3d> inverse_if_affine(const CellMap& cell, const Sample& origin) {
  const Eigen::Matrix3d inverse = cell.jacobian(origin).inverse();
  const ReferenceCell& reference = reference_cell(cell.shape);
  for (int k = 0; k < reference.corners && !reference.simplex; ++k) {
    const Point mapped = inverse * (cell.corners.col(k) - cell.corners.col(0));
    if ((mapped - reference.nodes[k]).norm() > slack) return std::nullopt;
  }
  return inverse;
}

// The pixels of a row or column whose centres lie between two values of its coordinate.
Share centres_between(const Slice& slice, int axis, Index pixels, double low, double high) {
  if (pixels == 1) return {0, 1};
  const double scale = static_cast<double>(pixels) / (slice.high[axis] - slice.low[axis]);
  const auto first = static_cast<Index>(std::ceil((low - slice.low[axis]) * scale - 0.5 - slack));
  const auto last = static_cast<Index>(std::floor((high - slice.low[axis]) * scale - 0.5 + slack));
  return {first, last - first + 1};
}

}  // namespace

Point Slice::centre(Index i, Index j) const {
  const auto share = [](Index k, Index count) {
    return (static_cast<double>(k) + 0.5) / static_cast<double>(count);
  };
  Point point = low;
  point[across] += share(i, values.rows()) * (high[across] - low[across]);
  point[up] += share(j, values.cols()) * (high[up] - low[up]);
  return point;
}

Slicer::Slicer(MPI_Comm comm, const NodalMesh& mesh)
    : comm_(comm),
      dimension_(mesh.element.dimension()),
      cell_nodes_(mesh.element.size()),
      origin_({mesh.element.shape, 1}, Point::Zero()) {
  lay_out(mesh.points);
  const std::int64_t total_nodes = sum_over(comm, std::int64_t{mesh.points.rows()});
  std::vector<std::vector<double>> coordinates;
  for (int axis = 0; axis < dimension_; ++axis) {
    coordinates.emplace_back(mesh.points.col(axis).begin(), mesh.points.col(axis).end());
  }

  const int corners = reference_cell(mesh.element.shape).corners;
  CellMap cell{mesh.element.shape, dimension_, Eigen::Matrix3Xd::Zero(3, corners)};
  const Index cells = std::ssize(mesh.cells) / cell_nodes_;
  const Index most_cells = max_over(comm, cells);
  std::vector<std::int64_t> needed;
  for (Index start = 0; start < most_cells; start += cells_per_batch) {
    const Index first = std::min(start, cells);
    const Index count = std::min(cells_per_batch, cells - first);
    const auto nodes = std::span(mesh.cells).subspan(first * cell_nodes_, count * cell_nodes_);
    const Homes homes(comm, nodes, total_nodes);
    std::vector<std::vector<double>> fetched;
    for (const std::vector<double>& along : coordinates) fetched.push_back(homes.spread(along));
    for (Index c = 0; c < count; ++c) {
      for (int axis = 0; axis < dimension_; ++axis) {
        for (int k = 0; k < corners; ++k)
          cell.corners(axis, k) = fetched[axis][c * cell_nodes_ + k];
      }
      cover(cell, mesh.element, nodes.subspan(c * cell_nodes_, cell_nodes_), needed);
    }
  }
  nodes_.emplace(comm, needed, total_nodes);
}

void Slicer::lay_out(const Block& points) {
  Point low = Point::Zero();
  Point high = Point::Zero();
  for (int axis = 0; axis < dimension_; ++axis) {
    const bool none = points.rows() == 0;
    low[axis] = min_over(comm_, none ? HUGE_VAL : points.col(axis).minCoeff());
    high[axis] = max_over(comm_, none ? -HUGE_VAL : points.col(axis).maxCoeff());
  }
  const Point size = high - low;
  const auto pixels = [&](int axis) -> Index {
    if (axis >= dimension_) return 1;
    const double share = std::max(0.25, size[axis] / size.maxCoeff());
    return std::lround(share * static_cast<double>(longest_side(dimension_)));
  };
  // Near the nodes' mean, which the bulk of the body draws to itself.
  const auto middle = [&](int axis) {
    if (axis >= dimension_) return 0.0;
    const double mean = sum_over(comm_, points.col(axis).sum()) /
                        sum_over(comm_, static_cast<double>(points.rows()));
    const double step = size[axis] / 20;
    return low[axis] + step * std::clamp(std::round((mean - low[axis]) / step), 1.0, 19.0);
  };
  for (const auto& [across, up] : {std::pair{0, 1}, {0, 2}, {1, 2}}) {
    Slice slice{across, up, low, high, Matrix::Constant(pixels(across), pixels(up), -HUGE_VAL)};
    const int normal = 3 - across - up;
    slice.low[normal] = slice.high[normal] = middle(normal);
    blank_.push_back(std::move(slice));
    if (dimension_ < 3) break;
  }
}

void Slicer::cover(const CellMap& cell, const Element& element, std::span<const std::int64_t> nodes,
                   std::vector<std::int64_t>& needed) {
  const Point low = cell.corners.rowwise().minCoeff();
  const Point high = cell.corners.rowwise().maxCoeff();
  const bool simplex = cell.corners.cols() == dimension_ + 1;
  for (int s = 0; s < std::ssize(blank_); ++s) {
    const Slice& slice = blank_[s];
    const int normal = 3 - slice.across - slice.up;
    if (slice.low[normal] < low[normal] || slice.low[normal] > high[normal]) continue;
    const Share is = centres_between(slice, slice.across, slice.values.rows(), low[slice.across],
                                     high[slice.across]);
    const Share js =
        centres_between(slice, slice.up, slice.values.cols(), low[slice.up], high[slice.up]);
    if (is.count <= 0 || js.count <= 0) continue;

    const std::optional<Eigen::Matrix3d> inverse = inverse_if_affine(cell, origin_);
    for (Index j = js.first; j < js.first + js.count; ++j) {
      for (Index i = is.first; i < is.first + is.count; ++i) {
        const Point x = slice.centre(i, j);
        const Point reference =
            inverse ? *inverse * (x - cell.corners.col(0)) : cell.reference_of(x);
        if (!inside(reference, simplex)) continue;
        const NodeValues weights = element.values(reference);
        pixels_.push_back({s, static_cast<int>(i + j * slice.values.rows())});
        weights_.insert(weights_.end(), weights.begin(), weights.end());
        needed.insert(needed.end(), nodes.begin(), nodes.end());
      }
    }
  }
}

std::vector<Slice> Slicer::operator()(const Vector& nodal) const {
  const std::vector<double> values =
      nodes_->spread(std::vector<double>(nodal.begin(), nodal.end()));
  std::vector<Slice> slices = blank_;
  std::size_t at = 0;
  for (const Pixel& pixel : pixels_) {
    double sum = 0;
    for (int k = 0; k < cell_nodes_; ++k, ++at) sum += weights_[at] * values[at];
    slices[pixel.slice].values.data()[pixel.index] = sum;
  }
  for (Slice& slice : slices) {
    MPI_Allreduce(MPI_IN_PLACE, slice.values.data(), static_cast<int>(slice.values.size()),
                  MPI_DOUBLE, MPI_MAX, comm_);
    slice.values = slice.values.unaryExpr([](double v) { return v == -HUGE_VAL ? NAN : v; });
  }
  return slices;
}

}  // namespace backcast
