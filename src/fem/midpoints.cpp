#include <algorithm>

#include "backcast/fem/space.hpp"

namespace backcast {
namespace {

// A node is midway along an edge, or along the diagonals of a face or a cell. It is known by the
// vertex numbers of the edge or diagonal that starts at the lowest of them.
using Key = std::array<std::int64_t, 2>;
using CornerPairs = std::vector<std::array<int, 2>>;

// For each node beyond the corners, the ordered pairs of corners that it halves.
std::vector<CornerPairs> pairs_around_nodes(const ReferenceCell& cell) {
  std::vector<CornerPairs> result(cell.nodes.size() - cell.corners);
  for (std::size_t i = 0; i < result.size(); ++i) {
    for (int a = 0; a < cell.corners; ++a) {
      for (int b = 0; b < cell.corners; ++b) {
        if (cell.nodes[a] + cell.nodes[b] == 2 * cell.nodes[cell.corners + i]) {
          result[i].push_back({a, b});
        }
      }
    }
  }
  return result;
}

// The mean of the vertices around a node, summed in an order that every cell agrees on.
Point centre_of(const Mesh& mesh, Index cell, const CornerPairs& pairs) {
  std::vector<Index> vertices;
  vertices.reserve(pairs.size());
  for (const auto& pair : pairs) vertices.push_back(mesh.vertex(cell, pair[0]));
  std::ranges::sort(vertices, {}, [&](Index v) { return mesh.tags().vertex_numbers[v]; });
  Point sum = Point::Zero();
  for (const Index vertex : vertices) sum += mesh.point(vertex);
  return sum / static_cast<double>(pairs.size());
}

// Each key goes to the home of its first vertex, which knows its place among all the keys.
void number_keys(const Mesh& mesh, const std::vector<Key>& sorted_keys, Midpoints& midpoints) {
  MPI_Comm comm = mesh.comm();
  const int ranks = size_of(comm);
  std::vector<std::vector<Key>> questions(ranks);
  for (const Key& key : sorted_keys) {
    questions[home_rank(key[0], mesh.total_vertices(), ranks)].push_back(key);
  }
  questions = exchange(comm, std::move(questions));

  std::vector<Key> at_home;
  for (const auto& keys : questions) {
    const auto added = at_home.insert(at_home.end(), keys.begin(), keys.end());
    std::inplace_merge(at_home.begin(), added, at_home.end());
  }
  at_home.erase(std::unique(at_home.begin(), at_home.end()), at_home.end());
  const std::int64_t first = mesh.total_vertices() + offset_of(comm, std::ssize(at_home));
  midpoints.total = sum_over<std::int64_t>(comm, std::ssize(at_home));

  std::vector<std::vector<std::int64_t>> answers(ranks);
  for (int rank = 0; rank < ranks; ++rank) {
    for (const Key& key : questions[rank]) {
      answers[rank].push_back(first + (std::ranges::lower_bound(at_home, key) - at_home.begin()));
    }
  }
  for (const auto& numbers : exchange(comm, std::move(answers))) {
    midpoints.numbers.insert(midpoints.numbers.end(), numbers.begin(), numbers.end());
  }
}

}  // namespace

Midpoints find_midpoints(const Mesh& mesh) {
  const std::vector<CornerPairs> around = pairs_around_nodes(reference_cell(mesh.shape()));
  const Index per_cell = std::ssize(around);
  std::vector<std::pair<Key, Index>> uses(mesh.cell_count() * per_cell);
  for (Index use = 0; use < std::ssize(uses); ++use) {
    const auto number = [&](int corner) {
      return mesh.tags().vertex_numbers[mesh.vertex(use / per_cell, corner)];
    };
    const auto [a, b] = std::ranges::min(around[use % per_cell], {},
                                         [&](const auto& pair) { return number(pair[0]); });
    uses[use] = {{number(a), number(b)}, use};
  }
  std::ranges::sort(uses, {}, &std::pair<Key, Index>::first);

  Midpoints midpoints;
  midpoints.of_cells.resize(uses.size());
  std::vector<Key> keys;
  for (const auto& [key, use] : uses) {
    if (keys.empty() || keys.back() != key) {
      keys.push_back(key);
      midpoints.points.push_back(centre_of(mesh, use / per_cell, around[use % per_cell]));
    }
    midpoints.of_cells[use] = static_cast<PetscInt>(mesh.vertex_count() + std::ssize(keys) - 1);
  }
  uses = decltype(uses)();
  number_keys(mesh, keys, midpoints);
  return midpoints;
}

}  // namespace backcast
