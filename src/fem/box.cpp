#include <fmt/format.h>

#include <algorithm>

#include "backcast/fem/mesh.hpp"
#include "backcast/petsc/comm.hpp"

namespace backcast {
namespace {

using Triple = Eigen::Array<std::int64_t, 3, 1>;

// A block of the box's divisions. It is one division deep beyond the box's dimension.
struct Range {
  Triple first = Triple::Zero();
  Triple count = Triple::Ones();
};

// Halves the ranks, and the longest side with them, until one rank is left.
Range range_of_rank(Range range, int rank, int ranks) {
  while (ranks > 1) {
    Index axis = 0;
    const int lower_ranks = ranks / 2;
    const std::int64_t cut = (range.count.maxCoeff(&axis) * lower_ranks + ranks / 2) / ranks;
    if (rank < lower_ranks) {
      range.count[axis] = cut;
      ranks = lower_ranks;
    } else {
      range.first[axis] += cut;
      range.count[axis] -= cut;
      rank -= lower_ranks;
      ranks -= lower_ranks;
    }
  }
  return range;
}

template <class Visit>
void for_each_index(const Triple& count, const Visit& visit) {
  for (std::int64_t k = 0; k < count[2]; ++k) {
    for (std::int64_t j = 0; j < count[1]; ++j) {
      for (std::int64_t i = 0; i < count[0]; ++i) visit(Triple(i, j, k));
    }
  }
}

std::int64_t flatten(const Triple& index, const Triple& count) {
  return index[0] + count[0] * (index[1] + count[1] * index[2]);
}

Triple step_to(int corner) { return {corner & 1, (corner >> 1) & 1, corner >> 2}; }

// The cells of one division. Bit a of a corner is its step along axis a.
std::vector<std::vector<int>> cells_of_division(Shape shape) {
  if (shape == Shape::segment) return {{0, 1}};
  if (shape == Shape::triangle) return {{0, 1, 3}, {0, 3, 2}};
  if (shape == Shape::quadrilateral) return {{0, 1, 3, 2}};
  if (shape == Shape::hexahedron) return {{0, 1, 3, 2, 4, 5, 7, 6}};
  return {{0, 1, 3, 7}, {0, 3, 2, 7}, {0, 2, 6, 7}, {0, 6, 4, 7}, {0, 4, 5, 7}, {0, 5, 1, 7}};
}

// The faces of a cell that lie on a side of its division. Side 2 a is the low end of axis a.
std::vector<Facet> faces_on_sides(const ReferenceCell& reference, const std::vector<int>& cell) {
  std::vector<Facet> result;
  for (int face = 0; face < std::ssize(reference.faces); ++face) {
    for (int side = 0; side < 2 * reference.dimension; ++side) {
      const auto on_side = [&](int corner) { return step_to(cell[corner])[side / 2] == side % 2; };
      if (std::ranges::all_of(reference.faces[face], on_side)) result.push_back({0, face, side});
    }
  }
  return result;
}

MeshTags name_sides(int dimension) {
  MeshTags tags;
  tags.boundaries.count = 2 * dimension;
  tags.exterior.assign(tags.boundaries.count, 1);
  for (int side = 0; side < tags.boundaries.count; ++side) {
    tags.boundaries.groups.push_back(
        {fmt::format("{}{}", "xyz"[side / 2], side % 2 == 0 ? "min" : "max"), {side}});
  }
  return tags;
}

}  // namespace

Shape Box::shape() const {
  const auto positive = [](std::int64_t count) { return count > 0; };
  const auto usable = [](double length) {
    return length >= 1 / max_length && length <= max_length;
  };
  if (counts.empty() || counts.size() > 3 || !std::ranges::all_of(counts, positive)) {
    throw InputError("-box takes one, two or three positive whole numbers, as in -box 64,64");
  }
  if ((!size.empty() && size.size() != counts.size()) || !std::ranges::all_of(size, usable)) {
    throw InputError(
        "-box_size takes a length from {:g} to {:g} for each of the {} direction(s) of -box",
        1 / max_length, max_length, counts.size());
  }
  if (counts.size() == 1) return Shape::segment;
  if (counts.size() == 2) return simplices ? Shape::triangle : Shape::quadrilateral;
  return simplices ? Shape::tetrahedron : Shape::hexahedron;
}

double Box::cells() const {
  auto total = static_cast<double>(cells_of_division(shape()).size());
  for (const std::int64_t count : counts) total *= static_cast<double>(count);
  return total;
}

Mesh box_mesh(MPI_Comm comm, const Box& box) {
  const Shape shape = box.shape();
  require_mesh_fits(comm, {shape, 1}, box.cells(), "-box");
  const ReferenceCell& reference = reference_cell(shape);
  const int dimension = reference.dimension;
  Range whole;
  std::ranges::copy(box.counts, whole.count.begin());
  const Range mine = range_of_rank(whole, rank_of(comm), size_of(comm));
  const Triple one_more = step_to((1 << dimension) - 1);
  const Triple vertices = mine.count.prod() > 0 ? Triple(mine.count + one_more) : Triple::Zero();

  MeshTags tags = name_sides(dimension);
  Block points(vertices.prod(), dimension);
  tags.vertex_numbers.reserve(points.rows());
  for_each_index(vertices, [&](const Triple& local) {
    const Triple index = mine.first + local;
    for (int axis = 0; axis < dimension; ++axis) {
      points(std::ssize(tags.vertex_numbers), axis) = static_cast<double>(index[axis]) /
                                                      static_cast<double>(whole.count[axis]) *
                                                      (box.size.empty() ? 1 : box.size[axis]);
    }
    tags.vertex_numbers.push_back(flatten(index, whole.count + one_more));
  });

  const auto pattern = cells_of_division(shape);
  std::vector<std::vector<Facet>> candidates;
  candidates.reserve(pattern.size());
  for (const auto& cell : pattern) candidates.push_back(faces_on_sides(reference, cell));
  std::vector<PetscInt> cells;
  tags.cell_labels.assign(mine.count.prod() * pattern.size(), 0);
  tags.cell_numbers.reserve(tags.cell_labels.size());
  cells.reserve(tags.cell_labels.size() * reference.corners);
  for_each_index(mine.count, [&](const Triple& local) {
    const Triple index = mine.first + local;
    for (Index part = 0; part < std::ssize(pattern); ++part) {
      for (const int corner : pattern[part]) {
        cells.push_back(static_cast<PetscInt>(flatten(local + step_to(corner), vertices)));
      }
      for (const auto& [unset, face, side] : candidates[part]) {
        if (index[side / 2] == side % 2 * (whole.count[side / 2] - 1)) {
          tags.facets.push_back({static_cast<PetscInt>(tags.cell_numbers.size()), face, side});
        }
      }
      tags.cell_numbers.push_back(flatten(index, whole.count) * std::ssize(pattern) + part);
    }
  });
  return {comm, shape, points, std::move(cells), std::move(tags)};
}

}  // namespace backcast
