#include "backcast/infer/compare.hpp"

#include "backcast/petsc/ledger.hpp"

namespace backcast {
namespace {

Vector leading(const Vector& values, Index count, double padding) {
  Vector result = Vector::Constant(count, padding);
  const Index known = std::min(count, values.size());
  result.head(known) = values.head(known);
  return result;
}

// Entry r - 1 is the sum of the terms after the first r.
Vector tail_sums(const Vector& terms, Index count) {
  Vector sums = Vector::Zero(count);
  for (Index rank = 1; rank <= std::min(count, terms.size()); ++rank) {
    sums[rank - 1] = terms.tail(terms.size() - rank).sum();
  }
  return sums;
}

// With y = B z + noise and B = U diag(tau) V^T, the exact mean is V diag(tau / (1 + tau^2)) U^T y,
// the readings have covariance I + U diag(tau^2) U^T, and the posterior's norm is that of
// I + V diag(tau^2) V^T. `reduced` has the rows of the reduced model in the same coordinates.
std::pair<double, double> score_model(const Svd& exact, const Posterior& posterior,
                                      const Matrix& reduced, const Matrix& from_white) {
  const Matrix basis = orthonormal_factor(reduced);
  const Svd model = svd(product(product_tn(basis, reduced), from_white));
  const Matrix left = product(basis, model.left);
  const Vector gain = model.values.array() / (1 + model.values.array().square());
  const Vector stretch = (1 + exact.values.array().square()).sqrt() - 1;
  const auto stretched = [&](const Matrix& axes, const Matrix& vectors) -> Matrix {
    return vectors + product(axes, stretch.asDiagonal() * product_tn(axes, vectors));
  };
  const Matrix error = product_nt(stretched(exact.right, model.right) * gain.asDiagonal(),
                                  stretched(exact.left, left)) -
                       product_nt(exact.right * exact.values.asDiagonal(), exact.left);
  const Vector ratios =
      spread_ratios(posterior, {.values = model.values, .directions = model.right});
  return {(2 * ratios.array().log()).square().sum(), error.squaredNorm()};
}

struct Contender {
  Score* score;
  Index rank;
  Dynamics dynamics;
  Matrix from_white;  // its initial state from z
};

// Condensing several models together with the exact one puts their readings in one set of
// coordinates.
void score_batch(const Solution& solution, const Timeline& timeline,
                 std::span<const Contender> batch) {
  const Projection& projection = solution.projection;
  std::vector responses{projection.response};
  for (const Contender& candidate : batch) responses.push_back(response_of(candidate.dynamics));
  const Matrix joint = timeline.condense(responses).factor;
  const Svd exact = svd(product(joint.leftCols(projection.size()), projection.prior_root));
  const Index informed = count_above(exact.values, 1e-9);
  const Posterior posterior{.values = exact.values.head(informed),
                            .directions = exact.right.leftCols(informed)};
  Index column = projection.size();
  for (const auto& [score, rank, dynamics, from_white] : batch) {
    std::tie(score->forstner[rank - 1], score->risk[rank - 1]) =
        score_model(exact, posterior, joint.middleCols(column, rank), from_white);
    column += rank;
  }
}

// The ranks take the batches in turn, and leave the scores of the others at zero.
void score_candidates(MPI_Comm comm, const Solution& solution, const Timeline& timeline,
                      std::span<const Contender> candidates) {
  const Index width = std::max<Index>(200, solution.projection.size());
  together(comm, [&] {
    for (int batch = 0; !candidates.empty(); ++batch) {
      std::size_t count = 0;
      for (Index columns = 0; count < candidates.size() && columns < width; ++count) {
        columns += candidates[count].rank;
      }
      progress(fmt::format("comparing: {} reduced models to go", candidates.size()));
      if (batch % size_of(comm) == rank_of(comm))
        score_batch(solution, timeline, candidates.first(count));
      candidates = candidates.subspan(count);
    }
  });
}

std::optional<double> even_spacing(const Observations& observations) {
  const Readings& readings = observations.readings();
  const std::vector<double>& times = readings.times;
  if (readings.count() != std::ssize(times) * observations.noise().std.size()) return std::nullopt;
  const auto steps = static_cast<double>(times.size() - 1);
  const double step = steps > 0 ? (times.back() - times.front()) / steps : times.front();
  for (std::size_t i = 1; i < times.size(); ++i) {
    if (std::abs(times[i] - times[i - 1] - step) > 1e-6 * step) return std::nullopt;
  }
  return step;
}

// Both matrices are D X D^T for the tall D = E^T V, and |D X D^T|^2 = trace(X D^T D X D^T D).
double gramian_gap(const Problem& problem, const Solution& solution, const Matrix& q_factor,
                   double step) {
  const Index size = solution.projection.size();
  const Block dual = multiply_transpose(problem.system.e,
                                        solution.projection.adjoint(Matrix::Identity(size, size)));
  const Matrix gram = inner(problem.comm(), dual, dual);
  const auto norm = [&](const Matrix& small) {
    const Matrix weighted = product(small, gram);
    return std::sqrt(weighted.cwiseProduct(weighted.transpose()).sum());
  };
  const Matrix q = product_tn(q_factor, q_factor);
  return norm(step * product_tn(solution.information.factor, solution.information.factor) - q) /
         norm(q);
}

}  // namespace

Comparison compare(const Problem& problem, const Settings& settings) {
  const MPI_Comm comm = problem.comm();
  const Observations& observations = problem.observations;
  const Index ranks = settings.rank.value();
  const std::vector balanced{Method::btq, Method::bth, Method::tlbt, Method::pdbt};
  Timeline timeline(observations);
  const auto [route, solution] =
      project(problem, settings,
              settings.propagator == Route::ts ? std::vector{Method::bth} : balanced, timeline);

  const Phase phase("comparison");
  const Eigen::ArrayXd squares = solution.signal.values.array().square();
  Comparison result{route, solution.errors, leading(solution.signal.values, ranks, 0),
                    Vector::Constant(ranks, NAN)};
  const Vector optimal = tail_sums(squares.log1p().square(), ranks);
  result.scores[Method::olr] = {optimal, tail_sums(squares, ranks)};
  result.scores[Method::olru] = {optimal, tail_sums(squares.cube(), ranks)};

  std::vector<Contender> candidates;
  for (const Method method : balanced) {
    Score& score =
        result.scores[method] = {Vector::Constant(ranks, NAN), Vector::Constant(ranks, NAN)};
    if (route == Route::ts && uses_gramian(method)) {
      score.obstacle = "it needs a Gramian, which -propagator ts does not give";
      continue;
    }
    if (const auto reason = obstacle(method, solution.projection)) {
      score.obstacle = *reason;
      continue;
    }
    const Balancing balancing = balance_for(comm, method, solution, observations);
    if (method == Method::btq) {
      result.delta = leading(balancing.hankel.values, ranks, 0);
      if (const auto step = even_spacing(observations)) {
        result.gramian_gap = gramian_gap(problem, solution, balancing.observability, *step);
      }
    }
    for (Index rank = 1; rank <= std::min(ranks, balancing.rank()); ++rank) {
      Dynamics reduced = balancing.truncate(*solution.projection.dynamics, rank);
      if (any_rank(comm, reduced.explodes_by(observations.last_time()))) continue;
      score.forstner[rank - 1] = score.risk[rank - 1] = 0;
      candidates.push_back({&score, rank, std::move(reduced),
                            product_tn(balancing.test(rank), solution.projection.prior_root)});
    }
  }
  score_candidates(comm, solution, timeline, candidates);
  for (const Method method : balanced) {
    Score& score = result.scores[method];
    Matrix shares = beside(score.forstner, score.risk);
    sum_in_place(comm, shares);
    score.forstner = shares.col(0);
    score.risk = shares.col(1);
  }
  return result;
}

}  // namespace backcast
