#include "backcast/fem/assembly.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace backcast {
namespace {

// A list of indices for each node that this rank's cells use.
struct Lists {
  std::vector<PetscInt> starts;
  std::vector<PetscInt> entries;

  std::span<const PetscInt> operator[](Index node) const {
    return {entries.data() + starts[node], entries.data() + starts[node + 1]};
  }
};

Lists cells_around_nodes(const Space& space) {
  const Index cells = space.mesh().cell_count();
  const int size = space.element().size();
  Lists lists{std::vector<PetscInt>(space.node_count() + 1), std::vector<PetscInt>(cells * size)};
  for (Index cell = 0; cell < cells; ++cell) {
    for (int i = 0; i < size; ++i) ++lists.starts[space.node(cell, i)];
  }
  std::partial_sum(lists.starts.begin(), lists.starts.end(), lists.starts.begin());
  for (PetscInt cell = 0; cell < cells; ++cell) {
    for (int i = 0; i < size; ++i) lists.entries[--lists.starts[space.node(cell, i)]] = cell;
  }
  return lists;
}

// The increasing global columns that this rank's cells fill in each node's row.
Lists sparsity(const Space& space, const Numbering& numbering) {
  const Lists around = cells_around_nodes(space);
  const int size = space.element().size();
  Lists pattern{{0}, {}};
  std::vector<PetscInt> last_seen_by(space.node_count(), -1);
  for (PetscInt node = 0; node < space.node_count(); ++node) {
    for (const PetscInt cell : numbering.row[node] < 0 ? std::span<PetscInt>() : around[node]) {
      for (int i = 0; i < size; ++i) {
        const Index other = space.node(cell, i);
        if (std::exchange(last_seen_by[other], node) != node && numbering.row[other] >= 0) {
          pattern.entries.push_back(numbering.row[other]);
        }
      }
    }
    std::sort(pattern.entries.begin() + pattern.starts.back(), pattern.entries.end());
    pattern.starts.push_back(static_cast<PetscInt>(pattern.entries.size()));
  }
  return pattern;
}

// Bounds on the entries of each owned row, in and outside this rank's columns.
std::array<std::vector<PetscInt>, 2> row_lengths(const Space& space, const Numbering& numbering,
                                                 const Lists& pattern) {
  Block mine(space.node_count(), 1);
  for (Index i = 0; i < mine.rows(); ++i) mine(i, 0) = static_cast<double>(pattern[i].size());
  const Block everyones = space.sum_into_rows(numbering, mine);
  const auto count = static_cast<PetscInt>(numbering.count());
  std::array<std::vector<PetscInt>, 2> lengths;
  for (Index i = 0; i < count; ++i) {
    const auto all = static_cast<PetscInt>(everyones(i, 0));
    const auto inside = std::ranges::count_if(pattern[numbering.owned[i]], [&](PetscInt column) {
      return column >= numbering.first && column < numbering.first + count;
    });
    lengths[0].push_back(std::min(all, count));
    lengths[1].push_back(std::min(all - static_cast<PetscInt>(inside), numbering.total - count));
  }
  return lengths;
}

// For each form, this rank's sums for the entries of the pattern.
std::vector<std::vector<double>> sum_cells(const Space& space, const Numbering& numbering,
                                           const Lists& pattern, const std::vector<Form>& forms) {
  const int size = space.element().size();
  const std::size_t nowhere = pattern.entries.size();  // a spare entry, for the fixed nodes
  std::vector<std::vector<double>> sums(forms.size());
  for (auto& sum : sums) sum.resize(nowhere + 1);
  std::vector<std::size_t> places(static_cast<std::size_t>(size) * size);
  std::array<PetscInt, max_cell_nodes> rows{};
  CellMatrix matrix(size, size);
  for (Index cell = 0; cell < space.mesh().cell_count(); ++cell) {
    for (int i = 0; i < size; ++i) rows[i] = numbering.row[space.node(cell, i)];
    auto place = places.begin();
    for (int i = 0; i < size; ++i) {
      const PetscInt start = pattern.starts[space.node(cell, i)];
      for (int j = 0; j < size; ++j, ++place) {
        *place = rows[i] < 0 || rows[j] < 0 ? nowhere : start;
        if (*place == nowhere) continue;
        while (pattern.entries[*place] != rows[j]) ++*place;
      }
    }
    const CellMap map = space.mesh().map(cell);
    for (std::size_t f = 0; f < forms.size(); ++f) {
      matrix.setZero();
      forms[f](cell, map, matrix);
      for (std::size_t k = 0; k < places.size(); ++k) sums[f][places[k]] += matrix.data()[k];
    }
  }
  return sums;
}

// Leaves L of matrix = L L^T in the lower triangle. A pivot that has cancelled to rounding, as
// the last one of a stiffness matrix does, gives a column of zeros.
void factor_semidefinite(CellMatrix& matrix) {
  for (Index j = 0; j < matrix.rows(); ++j) {
    const double pivot = matrix(j, j) - matrix.row(j).head(j).squaredNorm();
    const double scale = pivot > 1e-11 * matrix(j, j) ? 1 / std::sqrt(pivot) : 0;
    for (Index i = j; i < matrix.rows(); ++i) {
      matrix(i, j) = scale * (matrix(i, j) - matrix.row(i).head(j).dot(matrix.row(j).head(j)));
    }
  }
}

}  // namespace

std::vector<OwnedMat> assemble(const Space& space, const Numbering& numbering,
                               const std::vector<Form>& forms) {
  const Lists pattern = sparsity(space, numbering);
  const auto [inside, outside] = row_lengths(space, numbering, pattern);
  std::vector<std::vector<double>> sums;
  together(space.comm(), [&] { sums = sum_cells(space, numbering, pattern, forms); });

  const auto count = static_cast<PetscInt>(numbering.count());
  std::vector<OwnedMat> matrices(forms.size());
  for (std::size_t f = 0; f < forms.size(); ++f) {
    const std::vector<double> values = std::move(sums[f]);
    OwnedMat& matrix = matrices[f];
    check(MatCreateAIJ(space.comm(), count, count, numbering.total, numbering.total, 0,
                       inside.data(), 0, outside.data(), matrix.out()));
    for (Index node = 0; node < space.node_count(); ++node) {
      check(MatSetValues(matrix, 1, &numbering.row[node],
                         static_cast<PetscInt>(pattern[node].size()), pattern[node].data(),
                         &values[pattern.starts[node]], ADD_VALUES));
    }
    check(MatAssemblyBegin(matrix, MAT_FINAL_ASSEMBLY));
    check(MatAssemblyEnd(matrix, MAT_FINAL_ASSEMBLY));
  }
  return matrices;
}

Vector apply_form(const Space& space, const Form& form, const Vector& by_node) {
  const int size = space.element().size();
  Vector result = Vector::Zero(space.node_count());
  together(space.comm(), [&] {
    CellMatrix matrix(size, size);
    NodeValues values(size);
    for (Index cell = 0; cell < space.mesh().cell_count(); ++cell) {
      for (int i = 0; i < size; ++i) values[i] = by_node[space.node(cell, i)];
      if (values.isZero(0)) continue;
      matrix.setZero();
      form(cell, space.mesh().map(cell), matrix);
      for (int i = 0; i < size; ++i) result[space.node(cell, i)] += matrix.row(i).dot(values);
    }
  });
  return result;
}

Block draw_noise(const Space& space, const Numbering& numbering, const Form& form,
                 const Random& random, Share draws) {
  const int size = space.element().size();
  Block by_node = Block::Zero(space.node_count(), draws.count);
  together(space.comm(), [&] {
    CellMatrix factor(size, size);
    Block white(size, draws.count);
    for (Index cell = 0; cell < space.mesh().cell_count(); ++cell) {
      for (Index draw = 0; draw < draws.count; ++draw) {
        for (int first = 0; first < size; first += 4) {
          const auto four =
              random.normals(space.mesh().tags().cell_numbers[cell], draws.first + draw, first / 4);
          for (int i = first; i < std::min(size, first + 4); ++i) white(i, draw) = four[i - first];
        }
      }
      factor.setZero();
      form(cell, space.mesh().map(cell), factor);
      factor_semidefinite(factor);
      for (int i = 0; i < size; ++i) {
        for (int j = 0; j <= i; ++j)
          by_node.row(space.node(cell, i)) += factor(i, j) * white.row(j);
      }
    }
  });
  return space.sum_into_rows(numbering, by_node);
}

}  // namespace backcast
