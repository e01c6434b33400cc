#include "backcast/spectral/eigenbasis.hpp"

#include <numbers>
#include <numeric>

#include "backcast/linalg/checkpoint.hpp"
#include "backcast/linalg/dense.hpp"
#include "backcast/linalg/memory.hpp"
#include "backcast/petsc/ledger.hpp"
#include "routes.hpp"

namespace backcast {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

/// Modes that are computed beyond those wanted, so that the basis can end at a wide gap.
constexpr Index spare_modes = 6;

constexpr int most_attempts = 60;

/// What residuals and inner products of modes that come from elsewhere may be off by.
constexpr double accepted_error = 1e-6;

/// A slice costs a factorisation, and a time for each mode that grows with their number.
Index modes_per_slice(Index dimension) { return dimension < 3 ? 80 : 250; }

struct Inertia {
  double bound;
  Index below;
};

/// How many eigenvalues are below a bound, which may be raised a little, short of the limit.
Inertia inertia_near(const Pencil& pencil, double bound, double limit) {
  for (int attempt = 0; attempt < most_attempts; ++attempt) {
    const double moved = std::lerp(bound, limit, static_cast<double>(attempt) / most_attempts);
    try {
      return {moved, pencil.indefinite_solver(-moved).negative};
    } catch (const SingularMatrix&) {  // the next shift will have other pivots
    }
  }
  throw ComputeError("the eigenvalues below {:g} could not be counted", bound);
}

struct Cut {
  Index count;
  double at;  ///< the middle of the gap
  double end;
};

/// The widest gap after the first `least` values, given that no further value is below `next`.
Cut widest_gap(const Vector& values, Index least, double next) {
  Vector ends(values.size() + 1);
  ends << values, next;
  Index best = std::clamp<Index>(least, 1, values.size());
  for (Index count = best; count < ends.size(); ++count) {
    if (ends[count] - ends[count - 1] > ends[best] - ends[best - 1]) best = count;
  }
  return {best, std::midpoint(ends[best - 1], ends[best]), ends[best]};
}

Eigenpairs first_of(const Eigenpairs& pairs, Index count) {
  return {pairs.values.head(count), pairs.vectors.leftCols(count)};
}

/// Makes the eigenvalues of a singular K, which are rounding errors, equal.
void snap_zeros(Vector& values, double scale) {
  values = (values.array() < 1e-10 * scale).select(0, values);
}

/// An eigensolve as one stage of a checkpoint.
Eigenpairs staged(Mat k, Mat m, const StageInputs& request,
                  const std::function<Eigenpairs()>& solve) {
  Block values;
  Block vectors;
  checkpointed(
      comm_of(k), [&](Digest& digest) { request(digest.add("eigenpairs").add(k).add(m)); },
      {&values, &vectors},
      [&] {
        Eigenpairs pairs = solve();
        values = pairs.values;
        vectors = std::move(pairs.vectors);
      });
  return {values, std::move(vectors)};
}

}  // namespace

Eigenbasis::Eigenbasis(Mat k, Mat m, Block coordinates)
    : k_(OwnedMat::share(k)),
      m_(OwnedMat::share(m)),
      coordinates_(std::move(coordinates)),
      unknowns_(global_rows(k)),
      volume_(sum_over(comm_of(m), multiply(m, Block::Ones(coordinates_.rows(), 1)).sum())),
      vectors_(comm_of(k), coordinates_.rows()) {}

const Pencil& Eigenbasis::pencil() const {
  if (!pencil_) pencil_ = std::make_shared<Pencil>(k_, m_, Structure::positive_definite);
  return *pencil_;
}

// Weyl's law: the count grows as alpha^(d/2), with a factor that the modes so far tell best.
double Eigenbasis::guess_value(double modes) const {
  const auto dimension = static_cast<double>(coordinates_.cols());
  if (count() >= 16 && next_value_ < infinity) {
    return next_value_ * std::pow(modes / static_cast<double>(count()), 2 / dimension);
  }
  const double unit_ball =
      std::pow(std::numbers::pi, dimension / 2) / std::tgamma(dimension / 2 + 1);
  return next_value_ +
         std::pow(2 * std::numbers::pi, 2) * std::pow(modes / (unit_ball * volume_), 2 / dimension);
}

void Eigenbasis::extend(Index count_wanted) {
  const Phase phase("modes");
  const Index target = std::min(count_wanted, unknowns_);
  const double bytes = 8.0 * static_cast<double>(target - count()) *
                       static_cast<double>(max_over(vectors_.comm(), coordinates_.rows()));
  if (bytes > 1e8 && factor_budget(vectors_.comm()).stride(bytes / 1.5, 0) == 0) {
    throw InputError(
        "{} modes of {} unknowns do not fit in memory; use a coarser mesh, fewer -modes, a later "
        "time or more nodes",
        target, unknowns_);
  }
  while (count() < target) {
    if (pencil().is_direct() && !user_chose_eigensolver()) {
      add_slice(target - count());
    } else {
      add_by_slepc(target - count());
    }
    progress(fmt::format("{} of {} modes", std::min(count(), target), target));
  }
}

void Eigenbasis::extend_to(double bound) {
  while (next_value_ < bound) extend(std::max(count_below(bound), count() + 1));
}

void Eigenbasis::add_slice(Index wanted) {
  const Index limit = modes_per_slice(coordinates_.cols());
  const Index slices = (wanted + limit - 1) / limit;
  const Index least =
      std::min(unknowns_ - count(), slices == 1 ? wanted + spare_modes / 2 : limit / 2);
  const Index aim = wanted / slices + wanted / slices / 8 + spare_modes;

  // Search for an upper end that leaves about that many eigenvalues in the slice.
  Inertia low{next_value_, count()};
  Inertia high{infinity, unknowns_};
  double trial = guess_value(static_cast<double>(count() + aim));
  for (int attempt = 0; high.bound == infinity || high.below - count() > 2 * aim; ++attempt) {
    if (attempt > spare_modes && high.bound < infinity &&
        high.bound - low.bound < 1e-3 * high.bound)
      break;  // at a large cluster
    if (attempt == most_attempts) throw ComputeError("no slice of the spectrum could be found");
    const Inertia found = inertia_near(pencil(), trial, std::lerp(next_value_, trial, 1.1));
    (found.below - count() < least ? low : high) = found;
    const double stretch =
        static_cast<double>(aim + 1) / static_cast<double>(found.below - count() + 1);
    trial = std::lerp(next_value_, found.bound, stretch);
    if (!(trial > low.bound && trial < high.bound) || (attempt > 2 && high.bound < infinity)) {
      trial = std::midpoint(low.bound, high.bound);
    }
  }

  const double lower = count() > 0 ? next_value_ : -0.01 * high.bound;
  Eigenpairs found = staged(
      k_, m_, [&](Digest& digest) { digest.add(lower).add(high.bound); },
      [&] {
        return solve_slice(pencil(), m_, {lower, high.bound, high.below - count()});
      });
  snap_zeros(found.values, high.bound);
  const Index size = found.values.size();
  const Cut cut = widest_gap(found.values, std::max(size - spare_modes, slices == 1 ? wanted : 1),
                             high.below == unknowns_ ? infinity : high.bound);
  append(make_canonical(first_of(found, cut.count), m_, coordinates_), cut.at, true);
}

// SLEPc's solvers may drop copies of a repeated eigenvalue, which a further solve, orthogonal to
// all that was found, brings out.
void Eigenbasis::add_by_slepc(Index wanted) {
  const double shift = guess_value(1) / 100;
  Eigenpairs found{Vector(0), Block(coordinates_.rows(), 0)};
  for (int attempt = 0; attempt < most_attempts; ++attempt) {
    Block known(coordinates_.rows(), count() + found.values.size());
    known << vectors_.middle(0, count()), found.vectors;
    const Index asked =
        std::min(unknowns_ - known.cols(), (attempt == 0 ? wanted : 0) + 2 * spare_modes);
    const Eigenpairs more = staged(
        k_, m_, [&](Digest& digest) { digest.add(known).add(static_cast<double>(asked)); },
        [&] { return solve_by_slepc(pencil(), k_, m_, shift, known, asked); });
    Eigenpairs all{stack(found.values, more.values),
                   Block(known.rows(), found.values.size() + more.values.size())};
    all.vectors << found.vectors, more.vectors;
    found = sorted(all);
    const Index size = found.values.size();
    snap_zeros(found.values, found.values[size - 1]);

    const bool complete = count() + size == unknowns_;
    const Cut cut = widest_gap(found.values, wanted, complete ? infinity : found.values[size - 1]);
    if (!complete && cluster_end(found.values, cut.count - 1) == size) continue;
    const bool countable = !complete && pencil().is_direct();
    if (countable && inertia_near(pencil(), cut.at, cut.end).below != count() + cut.count) continue;
    found = first_of(found, cut.count);
    if (!are_eigenpairs(found)) {
      throw ComputeError("the modes are not accurate to {}; tighten -eps_tol", accepted_error);
    }
    return append(make_canonical(std::move(found), m_, coordinates_), cut.at,
                  complete || countable);
  }
  throw ComputeError("the eigensolver keeps missing modes; leave out the -eps_ options");
}

void Eigenbasis::append(Eigenpairs modes, double next_value, bool certified) {
  if (!certified) {
    certified_ = false;
    note("The modes were computed without a factor, so it is not certified that none is missing.");
  }
  values_ = stack(values_, modes.values);
  vectors_.append(std::move(modes.vectors));
  next_value_ = next_value;
}

bool Eigenbasis::are_eigenpairs(const Eigenpairs& modes) const {
  const MPI_Comm comm = vectors_.comm();
  const Index size = modes.values.size();
  const Block weighted = multiply(m_, modes.vectors);
  const Matrix products = stack(vectors_.inner(weighted), inner(comm, modes.vectors, weighted) -
                                                              Matrix::Identity(size, size));
  const Block residuals = multiply(k_, modes.vectors) - weighted * modes.values.asDiagonal();
  Matrix sums(3, size);
  sums << residuals.colwise().squaredNorm(), weighted.colwise().squaredNorm(),
      residuals.cwiseProduct(modes.vectors).colwise().sum();
  sum_in_place(comm, sums);
  const double allowed = accepted_error * std::max(modes.values.maxCoeff(), guess_value(1));
  // On a fine mesh a residual is mostly rough, and then stands for a far smaller error.
  const double allowed_residual = 100 * allowed;
  return !any_rank(
      comm, !((products.array().abs() < accepted_error).all() &&
              (sums.row(2).array().abs() < allowed).all() &&
              (sums.row(0).cwiseQuotient(sums.row(1)).array().sqrt() < allowed_residual).all()));
}

bool Eigenbasis::adopt(Eigenpairs modes, double next_value, bool certified) {
  if (!std::ranges::is_sorted(modes.values) || !are_eigenpairs(modes)) return false;
  append(std::move(modes), next_value, certified);
  return true;
}

Index Eigenbasis::whole_clusters(Index least) const {
  return least > 0 && least < count() ? cluster_end(values_, least - 1) : std::min(least, count());
}

Index Eigenbasis::count_below(double bound) const {
  if (bound <= next_value_) return (values_.array() < bound).count();
  if (bound == infinity) return unknowns_;
  if (pencil().is_direct()) return inertia_near(pencil(), bound, bound * (1 + 1e-3)).below;
  const auto reference = static_cast<double>(std::max<Index>(count(), 1));
  const double estimate = reference * std::pow(bound / guess_value(reference),
                                               0.5 * static_cast<double>(coordinates_.cols()));
  return static_cast<Index>(std::min(estimate, static_cast<double>(unknowns_)));
}

Block Eigenbasis::combine(const Matrix& weights) const {
  return vectors_.combine(stack(weights, Matrix::Zero(count() - weights.rows(), weights.cols())));
}

Matrix Eigenbasis::coefficients(const BlockView& fields) const {
  return vectors_.inner(multiply(m_, fields));
}

}  // namespace backcast
