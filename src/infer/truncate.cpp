#include "backcast/infer/truncate.hpp"

#include "backcast/petsc/ledger.hpp"

namespace backcast {
namespace {

Reduction optimal_at(const Solution& solution, Method method, Index rank) {
  const Svd& signal = solution.signal;
  Reduction result{method, rank, bayes(solution.information, signal, rank)};
  const Index rest = signal.values.size() - rank;
  if (method == Method::olru) {
    const Vector pull = signal.values.tail(rest).asDiagonal() *
                        product_tn(signal.left.rightCols(rest), solution.information.data);
    result.posterior.mean += product(signal.right.rightCols(rest), pull);
  }
  result.errors = {solution.posterior.distance(result.posterior.mean - solution.posterior.mean),
                   rest > 0 ? std::hypot(1, signal.values[rank]) - 1 : 0};
  return result;
}

// The prior mean is carried by the full dynamics, so only the departure from it is reduced.
std::optional<Reduction> balanced_at(const Solution& solution, const Timeline& timeline,
                                     Method method, const Balancing& balancing, Index rank) {
  const Projection& projection = solution.projection;
  const Dynamics reduced = balancing.truncate(*projection.dynamics, rank);
  if (reduced.explodes_by(timeline.observations().last_time())) return std::nullopt;
  std::vector responses{response_of(reduced)};
  if (!projection.start.isZero(0)) responses.push_back(projection.response.to(projection.start));
  Information joint = timeline.condense(responses);
  if (responses.size() > 1) joint.data -= joint.factor.col(rank);
  Reduction result{method, rank,
                   reduced_bayes({joint.factor.leftCols(rank), joint.data}, balancing.test(rank),
                                 projection.prior_root)};
  const Eigen::ArrayXd ratios = spread_ratios(solution.posterior, result.posterior);
  result.errors = {solution.posterior.distance(result.posterior.mean - solution.posterior.mean),
                   (ratios.inverse() - 1).matrix().lpNorm<Eigen::Infinity>()};
  return result;
}

// The error falls with the rank only roughly, so this strides up before it bisects.
bool find_least(Index guess, Index most, const std::function<bool(Index)>& suffices) {
  Index too_low = -1;
  Index enough = std::min(guess, most);
  while (!suffices(enough)) {
    if (enough == most) return false;
    too_low = std::exchange(enough, std::min(most, enough + 1 + enough / 4));
  }
  while (enough - too_low > 1) {
    const Index middle = (too_low + enough) / 2;
    (suffices(middle) ? enough : too_low) = middle;
  }
  return true;
}

}  // namespace

Balancing balance_for(MPI_Comm comm, Method method, const Solution& solution,
                      const Observations& observations) {
  const Projection& projection = solution.projection;
  if (const auto reason = obstacle(method, projection)) {
    throw InputError("-method {} does not apply: {}", name_of(method), *reason);
  }
  if (!uses_gramian(method))
    return {solution.information.factor, projection.prior_root, solution.signal};
  return balance(comm, observability_factor(method, projection, observations, solution.information),
                 reachability_factor(method, projection));
}

Reduction truncate(MPI_Comm comm, const Solution& solution, const Timeline& timeline, Method method,
                   Balancing balancing, std::optional<Index> rank, double tolerance) {
  const Phase phase("posterior");
  const auto at = [&](Index kept) -> std::optional<Reduction> {
    if (!reduces_dynamics(method)) return optimal_at(solution, method, kept);
    return balanced_at(solution, timeline, method, balancing, kept);
  };
  const Index most = balancing.rank();
  std::optional<Reduction> result;
  if (rank) {
    if (*rank > most) {
      note(fmt::format("Only {} directions stand clear of rounding, so -rank {} was cut to that.",
                       most, *rank));
    }
    result = at(std::min(*rank, most));
    if (any_rank(comm, !result)) {
      throw ComputeError(
          "the {} model of this rank is so unstable that it overflows; try another -rank",
          name_of(method));
    }
  } else {
    const double allowed = std::max(0.1 * tolerance, 0.5 * tolerance - solution.errors.worst());
    double best = INFINITY;
    const auto suffices = [&](Index kept) {
      std::optional<Reduction> candidate = at(kept);
      if (candidate) best = std::min(best, candidate->errors.worst());
      if (any_rank(comm, !candidate || !(candidate->errors.worst() <= allowed))) return false;
      result = std::move(candidate);
      return true;
    };
    if (!find_least(count_above(solution.signal.values, 1), most, suffices)) {
      throw ComputeError(
          "no rank of -method {} meets -tol {:g}; the best accuracy was {:.1e}: give a -rank, or "
          "loosen -tol",
          name_of(method), tolerance, best);
    }
  }
  result->balancing = std::move(balancing);
  return std::move(*result);
}

}  // namespace backcast
