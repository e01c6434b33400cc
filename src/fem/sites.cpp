#include "backcast/fem/sites.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "backcast/fem/assembly.hpp"
#include "backcast/petsc/ledger.hpp"
#include "ball.hpp"
#include "locate.hpp"
#include "point_grid.hpp"

namespace backcast {
namespace {

// What the value at a node adds to the reading of a site, before the site's weights are scaled to
// sum to one.
using Weight = Eigen::Triplet<double, PetscInt>;

class Weights {
 public:
  Weights(const Space& space, std::span<const Site> sites) : space_(space), sites_(sites) {}

  void add_points(const std::vector<Index>& which);
  void add_balls(const std::vector<Index>& which);
  void add_group(Index site);
  [[nodiscard]] Functionals normalise() const;

 private:
  [[nodiscard]] std::vector<Point> positions(const std::vector<Index>& which) const;
  std::vector<Location> place(const std::vector<Index>& which, std::vector<Point>& points) const;
  void add(Index site, Index cell, const NodeValues& values);

  const Space& space_;
  std::span<const Site> sites_;
  std::vector<Weight> weights_;
};

std::string describe(const Site& site) {
  return fmt::format("{}{}'{}'", site.origin, site.origin.empty() ? "" : ": ", site.name);
}

std::vector<Point> Weights::positions(const std::vector<Index>& which) const {
  const int dimension = space_.dimension();
  std::vector<Point> points;
  for (const Index i : which) {
    const std::vector<double>& given = sites_[i].position;
    Point point = Point::Zero();
    std::copy_n(given.begin(), std::min<std::size_t>(given.size(), 3), point.begin());
    if (std::ssize(given) < dimension || !point.tail(3 - dimension).isZero(0)) {
      throw InputError("{} has {} coordinate(s), but the mesh has {} dimension(s)",
                       describe(sites_[i]), given.size(), dimension);
    }
    if (!point.allFinite()) throw InputError("{} has no finite position", describe(sites_[i]));
    points.push_back(point);
  }
  return points;
}

// Moves the points that are just outside the mesh onto it. A ball that reaches well into the body
// may stay outside.
std::vector<Location> Weights::place(const std::vector<Index>& which,
                                     std::vector<Point>& points) const {
  std::vector<Location> locations = locate(space_.mesh(), points);
  for (std::size_t i = 0; i < which.size(); ++i) {
    if (locations[i].found) continue;
    const Site& site = sites_[which[i]];
    const WallPoint wall = project_on_wall(space_.mesh(), points[i]);
    if (wall.distance <= wall.allowance) {
      note(fmt::format("'{}' was {:.3g} outside the mesh, and has been moved onto its wall.",
                       site.name, wall.distance));
      locations[i] = wall.location;
      points[i] = wall.position;
    } else if (!(wall.distance < 0.8 * site.radius)) {
      throw InputError(
          "{} at ({}) is {:.3g} outside the mesh; check its coordinates and their unit of length",
          describe(site), fmt::join(site.position, ", "), wall.distance);
    }
  }
  return locations;
}

void Weights::add(Index site, Index cell, const NodeValues& values) {
  for (int i = 0; i < values.size(); ++i) {
    if (values[i] != 0) weights_.emplace_back(site, space_.node(cell, i), values[i]);
  }
}

void Weights::add_points(const std::vector<Index>& which) {
  std::vector<Point> points = positions(which);
  const std::vector<Location> locations = place(which, points);
  for (std::size_t i = 0; i < which.size(); ++i) {
    const Location& at = locations[i];
    if (at.cell < 0) continue;
    // Rounding must not let a sensor on a Dirichlet boundary see the inside.
    const auto clean = [](double weight) { return std::abs(weight) < 1e-12 ? 0 : weight; };
    add(which[i], at.cell, space_.element().values(at.reference).unaryExpr(clean));
  }
}

void Weights::add_balls(const std::vector<Index>& which) {
  if (which.empty()) return;
  const Mesh& mesh = space_.mesh();
  std::vector<Point> points = positions(which);
  place(which, points);
  const PointGrid centres(std::move(points), mesh.dimension());
  double largest = 0;
  for (const Index i : which) largest = std::max(largest, sites_[i].radius);
  const BallRule rule(space_.element());
  for (Index cell = 0; cell < mesh.cell_count(); ++cell) {
    const CellMap map = mesh.map(cell);
    centres.for_each_in(box_around(map, BallRule::reach * largest, 0), [&](Index i) {
      // Any smaller ball reads the same, and would be lost in rounding.
      const double radius = std::max(sites_[which[i]].radius, 1e-7 * map.diameter());
      add(which[i], cell, rule.integrate(map, centres[i], radius));
    });
  }
}

void Weights::add_group(Index site) {
  const MeshTags& tags = space_.mesh().tags();
  const std::string& name = sites_[site].region;
  const bool is_region = tags.regions.find(name) != nullptr;
  const Labels& labels = is_region ? tags.regions : tags.boundaries;
  const Group* const group = labels.find(name);
  if (group == nullptr) {
    throw InputError("{}: the mesh has nothing named '{}'; regions: {}; boundaries: {}",
                     describe(sites_[site]), name, tags.regions.names(), tags.boundaries.names());
  }
  Scalars indicator(labels.count, {0});
  for (const int label : group->labels) indicator[label] = {1};
  const Form form = is_region ? mass_form(space_, indicator) : surface_form(space_, indicator);
  const Vector integrals = apply_form(space_, form, Vector::Ones(space_.node_count()));
  for (Index node = 0; node < integrals.size(); ++node) {
    if (integrals[node] != 0) weights_.emplace_back(site, node, integrals[node]);
  }
}

Functionals Weights::normalise() const {
  MPI_Comm comm = space_.comm();
  const Numbering& unknowns = space_.unknowns();
  Matrix sums = Matrix::Zero(std::ssize(sites_), 2);  // of the weights, and of the fixed values
  for (const Weight& weight : weights_) {
    sums(weight.row(), 0) += weight.value();
    sums(weight.row(), 1) += weight.value() * space_.fixed_value(weight.col());
  }
  sum_in_place(comm, sums);

  std::vector<PetscInt> firsts(size_of(comm));
  MPI_Allgather(&unknowns.first, 1, MPIU_INT, firsts.data(), 1, MPIU_INT, comm);
  std::vector<std::vector<Weight>> outgoing(firsts.size());
  for (const Weight& weight : weights_) {
    const PetscInt row = unknowns.row[weight.col()];
    if (row < 0) continue;
    const auto owner = std::ranges::upper_bound(firsts, row) - firsts.begin() - 1;
    outgoing[owner].emplace_back(weight.row(), row - firsts[owner],
                                 weight.value() / sums(weight.row(), 0));
  }
  std::vector<Weight> mine;
  for (const auto& received : exchange(comm, std::move(outgoing))) {
    mine.insert(mine.end(), received.begin(), received.end());
  }
  Functionals result{SparseRows(sums.rows(), unknowns.count()),
                     sums.col(1).cwiseQuotient(sums.col(0))};
  result.local.setFromTriplets(mine.begin(), mine.end());
  return result;
}

}  // namespace

Functionals functionals_at(const Space& space, std::span<const Site> sites) {
  Weights weights(space, sites);
  std::vector<Index> points;
  std::vector<Index> balls;
  for (Index i = 0; i < std::ssize(sites); ++i) {
    if (!(sites[i].radius >= 0 && std::isfinite(sites[i].radius))) {
      throw InputError("{} has the radius {}; give a positive one, or none", describe(sites[i]),
                       sites[i].radius);
    }
    if (sites[i].region.empty()) {
      (sites[i].radius > 0 ? balls : points).push_back(i);
    } else {
      weights.add_group(i);
    }
  }
  weights.add_points(points);
  weights.add_balls(balls);
  return weights.normalise();
}

}  // namespace backcast
