// Shift-and-invert block Lanczos (Grimes, Lewis and Simon, SIAM J. Matrix Anal. Appl. 15, 1994).
#include "backcast/linalg/dense.hpp"
#include "backcast/linalg/random.hpp"
#include "routes.hpp"

namespace backcast {
namespace {

constexpr double tolerance = 1e-11;      // of a residual, relative to its Ritz value
constexpr double least_distance = 1e-5;  // of the shift from an eigenvalue, in widths of the slice
constexpr int most_shifts = 10;

/// Nothing if the shift is too near an eigenvalue, or if the block is too narrow for a cluster.
std::optional<Eigenpairs> lanczos(const Solver& solver, Mat m, SpectrumSlice slice, double shift,
                                  Index width) {
  const MPI_Comm comm = comm_of(m);
  Basis basis(comm, owned_rows(m).count, [m](const BlockView& x) { return multiply(m, x); });
  Block weighted = basis.extend(Random{}.normal_block(owned_rows(m), {0, width}));
  Matrix projected(0, 0);
  Index next_test = 2 * slice.count + 4 * width;
  const Index limit = 6 * slice.count + 60 * width;
  for (Index size = weighted.cols(); size <= limit; size += weighted.cols()) {
    const Columns columns = basis.columns();
    const Index last = weighted.cols();
    const Block image = solver.solve(weighted);
    const Matrix diagonal = inner(comm, weighted, image);
    weighted = basis.extend(image, true);
    const Matrix coupling = inner(comm, weighted, image);

    const Index added = weighted.cols();
    projected.conservativeResizeLike(Matrix::Zero(size + added, size + added));
    projected.block(size - last, size - last, last, last) = (diagonal + diagonal.transpose()) / 2;
    projected.block(size, size - last, added, last) = coupling;
    projected.block(size - last, size, last, added) = coupling.transpose();
    if (added > 0 && size < next_test) continue;

    SymmetricEigen ritz = symmetric_eigen(projected.topLeftCorner(size, size));
    broadcast(comm, ritz.vectors);
    broadcast(comm, std::span(ritz.values.data(), size));
    if (ritz.values.cwiseAbs().maxCoeff() * least_distance * (slice.upper - slice.lower) > 1) break;
    const Vector residuals = (coupling * ritz.vectors.bottomRows(last)).colwise().norm();
    const Vector values = shift + ritz.values.array().inverse();
    std::vector<Index> inside;
    double worst = 0;
    for (Index i = 0; i < size; ++i) {
      if (!(values[i] > slice.lower && values[i] < slice.upper)) continue;
      inside.push_back(i);
      worst = std::max(worst, residuals[i] / std::abs(ritz.values[i]));
    }
    worst = max_over(comm, worst);
    if (std::ssize(inside) == slice.count && worst < tolerance) {
      std::ranges::sort(inside, {}, [&](Index i) { return values[i]; });
      return Eigenpairs{values(inside), columns.combine(ritz.vectors(Eigen::all, inside))};
    }
    if (added == 0) break;
    next_test = size + width * (worst > 1e-5 ? 4 : worst > 1e-9 ? 2 : 1);
  }
  return std::nullopt;
}

}  // namespace

Eigenpairs solve_slice(const Pencil& pencil, Mat m, SpectrumSlice slice) {
  Index width = block_width / 2;
  for (int attempt = 0; attempt < most_shifts; ++attempt) {
    const double shift = std::lerp(slice.lower, slice.upper, 0.5 + 0.0137 * attempt);
    try {
      std::optional<Eigenpairs> found =
          lanczos(*pencil.indefinite_solver(-shift).solver, m, slice, shift, width);
      if (found) return std::move(*found);
      width = std::max(width, std::min(2 * width, slice.count));
    } catch (const SingularMatrix&) {  // the next shift will have other pivots
    }
  }
  throw ComputeError(
      "the {} eigenvalues between {:g} and {:g} could not all be found; try -eps_type", slice.count,
      slice.lower, slice.upper);
}

}  // namespace backcast
