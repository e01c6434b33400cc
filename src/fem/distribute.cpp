#include <Eigen/Geometry>
#include <algorithm>

#include "backcast/fem/sharing.hpp"
#include "backcast/petsc/ledger.hpp"
#include "serial_mesh.hpp"

namespace backcast {
namespace {

struct Centre {
  Point position;
  PetscInt cell;
};

// Puts the cells that are lowest along the longest side before the cut.
void bisect(std::span<Centre> cells, std::size_t cut) {
  Eigen::AlignedBox3d bounds;
  for (const Centre& centre : cells) bounds.extend(centre.position);
  Index axis = 0;
  bounds.sizes().maxCoeff(&axis);
  std::ranges::nth_element(cells, cells.begin() + static_cast<Index>(cut), {},
                           [&](const Centre& centre) { return centre.position[axis]; });
}

void order_for_locality(std::span<Centre> cells) {
  if (cells.size() <= 256) return;
  bisect(cells, cells.size() / 2);
  order_for_locality(cells.first(cells.size() / 2));
  order_for_locality(cells.subspan(cells.size() / 2));
}

// Appends the cells of each of so many ranks.
void share_out(std::span<Centre> cells, int ranks, std::vector<std::span<Centre>>& shares) {
  if (ranks == 1) {
    order_for_locality(cells);
    shares.push_back(cells);
    return;
  }
  const std::size_t cut = cells.size() * (ranks / 2) / ranks;
  bisect(cells, cut);
  share_out(cells.first(cut), ranks / 2, shares);
  share_out(cells.subspan(cut), ranks - ranks / 2, shares);
}

// The arrays of a mesh, with an entry for each rank.
struct Parts {
  explicit Parts(int ranks)
      : coordinates(ranks),
        cells(ranks),
        vertex_numbers(ranks),
        cell_numbers(ranks),
        cell_labels(ranks),
        facets(ranks) {}

  std::vector<std::vector<double>> coordinates;
  std::vector<std::vector<PetscInt>> cells;
  std::vector<std::vector<std::int64_t>> vertex_numbers;
  std::vector<std::vector<std::int64_t>> cell_numbers;
  std::vector<std::vector<int>> cell_labels;
  std::vector<std::vector<Facet>> facets;
};

void cut_up(const SerialMesh& whole, int ranks, Parts& parts) {
  const ReferenceCell& reference = reference_cell(whole.shape);
  const auto corners_of = [&](Index cell) {
    return std::span(whole.cells).subspan(cell * reference.corners, reference.corners);
  };
  std::vector<Centre> centres(whole.tags.cell_labels.size());
  for (PetscInt cell = 0; cell < std::ssize(centres); ++cell) {
    centres[cell] = {Point::Zero(), cell};
    for (const PetscInt vertex : corners_of(cell)) centres[cell].position += whole.points[vertex];
  }
  std::vector<std::span<Centre>> shares;
  share_out(centres, ranks, shares);

  std::vector<PetscInt> place(whole.points.size(), -1);
  for (int rank = 0; rank < ranks; ++rank) {
    std::vector<std::int64_t>& vertices = parts.vertex_numbers[rank];
    for (const auto& [position, cell] : shares[rank]) {
      for (const PetscInt vertex : corners_of(cell)) {
        if (place[vertex] < 0) {
          place[vertex] = static_cast<PetscInt>(vertices.size());
          vertices.push_back(vertex);
          std::copy_n(whole.points[vertex].data(), reference.dimension,
                      std::back_inserter(parts.coordinates[rank]));
        }
        parts.cells[rank].push_back(place[vertex]);
      }
      for (Facet facet : std::ranges::equal_range(whole.tags.facets, cell, {}, &Facet::cell)) {
        facet.cell = static_cast<PetscInt>(parts.cell_numbers[rank].size());
        parts.facets[rank].push_back(facet);
      }
      parts.cell_numbers[rank].push_back(cell);
      parts.cell_labels[rank].push_back(whole.tags.cell_labels[cell]);
    }
    for (const std::int64_t vertex : vertices) place[vertex] = -1;
  }
}

template <class T>
std::vector<T> scatter(MPI_Comm comm, std::vector<std::vector<T>>& parts) {
  return std::move(exchange(comm, std::move(parts)).front());
}

// Gives every rank a list as long as the root's.
template <class T>
void broadcast_length(MPI_Comm comm, std::vector<T>& list) {
  list.resize(max_over(comm, std::ssize(list)));
}

void broadcast_labels(MPI_Comm comm, Labels& labels) {
  broadcast(comm, std::span(&labels.count, 1));
  broadcast_length(comm, labels.groups);
  for (Group& group : labels.groups) {
    broadcast_resizing(comm, group.name);
    broadcast_resizing(comm, group.labels);
  }
}

}  // namespace

Mesh distribute(MPI_Comm comm, SerialMesh whole) {
  broadcast(comm, std::span(&whole.shape, 1));
  broadcast_length(comm, whole.remarks);
  for (std::string& remark : whole.remarks) {
    broadcast_resizing(comm, remark);
    note(remark);
  }
  Parts parts(size_of(comm));
  on_root(comm, [&] { cut_up(whole, size_of(comm), parts); });
  const Shape shape = whole.shape;
  MeshTags tags = std::move(whole.tags);
  whole = {};

  broadcast_labels(comm, tags.regions);
  broadcast_labels(comm, tags.boundaries);
  broadcast_resizing(comm, tags.piece);
  broadcast_resizing(comm, tags.exterior);
  tags.vertex_numbers = scatter(comm, parts.vertex_numbers);
  tags.cell_numbers = scatter(comm, parts.cell_numbers);
  tags.cell_labels = scatter(comm, parts.cell_labels);
  tags.facets = scatter(comm, parts.facets);
  const Block points =
      Eigen::Map<const Block>(scatter(comm, parts.coordinates).data(),
                              std::ssize(tags.vertex_numbers), reference_cell(shape).dimension);
  return {comm, shape, points, scatter(comm, parts.cells), std::move(tags)};
}

}  // namespace backcast
