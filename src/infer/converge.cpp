#include "backcast/infer/converge.hpp"

#include <cmath>

#include "backcast/petsc/ledger.hpp"

namespace backcast {
namespace {

constexpr double projection_share = 0.9;  // of the tolerance; truncation gets the rest
constexpr double informative = 0.1;       // the smallest value that counts when no rank is given
constexpr int patience = 6;               // projections without progress, once rounding has set in
constexpr int most_explosions = 25;

// Decreasing values, of which the first few have to settle.
struct Spectrum {
  Vector values;
  Index relevant;
};

std::vector<Spectrum> spectra_of(const Solution& solution, const Observations& observations,
                                 const Goal& goal) {
  std::vector<Spectrum> spectra;
  const auto add = [&](const Vector& values) {
    spectra.push_back({values, std::min(values.size(), goal.demand.rank.value_or(
                                                           count_above(values, informative)))});
  };
  add(solution.signal.values);
  const Projection& projection = solution.projection;
  for (const Method method : goal.methods) {
    if (!uses_gramian(method)) continue;
    if (obstacle(method, projection)) {
      // A projection can be unstable by accident. The system is once the eigenvalue has settled.
      spectra.push_back({Vector::Constant(1, projection.dynamics->abscissa()), 1});
      continue;
    }
    add(singular_values(
        product(observability_factor(method, projection, observations, solution.information),
                reachability_factor(method, projection))));
  }
  return spectra;
}

double spectrum_gap(const std::vector<Spectrum>& coarse, const std::vector<Spectrum>& fine) {
  double gap = 0;
  for (std::size_t i = 0; i < fine.size(); ++i) {
    const Vector& now = fine[i].values;
    const Vector& before = coarse[i].values;
    for (Index j = 0; j < fine[i].relevant; ++j) {
      const double rounding = 1e-13 * std::abs(now[0]);
      const double change = std::abs(now[j] - (j < before.size() ? before[j] : 0)) - rounding;
      if (change > 0) gap = std::max(gap, change / std::max({now[j], rounding, change}));
    }
  }
  return gap;
}

// Turns the gaps of a sequence that converges geometrically into the error of its last term.
class Tail {
 public:
  // If the convergence is erratic, one small gap is not trusted without the one before.
  double after(double gap, bool erratic) {
    const double ratio = gap > 0 ? std::min(gap / previous_, 0.9) : 0;
    // A step that stagnates leaves a gap far below the trend, and the error as it was.
    const double by_trend = ratio_ > 0 ? previous_ * ratio_ * ratio_ : 0;
    const double smoothed = erratic && std::isfinite(previous_) ? std::sqrt(gap * previous_) : 0;
    previous_ = gap;
    ratio_ = ratio;
    return std::max({by_trend, smoothed, gap * std::max(1.0, ratio / (1 - ratio))});
  }

 private:
  double previous_ = INFINITY;
  double ratio_ = 0;
};

// The last two solutions, with the errors of the finer one.
class Sequence {
 public:
  Sequence(const Problem& problem, const Goal& goal, Timeline& timeline)
      : problem_(problem),
        goal_(goal),
        timeline_(timeline),
        witnesses_(witnesses(problem.system)) {}

  std::optional<Solution> coarse;
  std::optional<Solution> fine;

  // Returns the -tol that the new solution meets.
  double push(Projection projection) {
    const Observations& observations = problem_.observations;
    coarse = std::exchange(fine, solve(std::move(projection)));
    const bool exact = fine->projection.converged;
    const bool erratic = !problem_.system.symmetric && fine->projection.is_exact_in_time();
    if (!exact) {
      const auto before = std::exchange(spectra_, spectra_of(*fine, observations, goal_));
      if (!coarse) return INFINITY;
      fine->spectrum_error = spectrum_tail_.after(spectrum_gap(before, spectra_), erratic);
    }
    const double spectrum_error = max_over(problem_.comm(), fine->spectrum_error);
    double met = spectrum_error / goal_.spectrum_tolerance * goal_.demand.tolerance;
    if (timeline_.values().size() < observations.readings().count()) {
      if (met > goal_.demand.tolerance && goal_.insist) return met;
      timeline_ = simulated_timeline(fine->projection, observations);
      fine = solve(std::move(fine->projection));
      fine->spectrum_error = spectrum_error;
      if (!exact) coarse = solve(std::move(coarse->projection));
    }
    const Witnessed now = witnessed(*fine);
    fine->variance_ratio = now.variance_ratio;
    if (!exact) {
      const Errors gap = witnessed(*coarse).gap_to(now);
      fine->errors = {mean_tail_.after(gap.mean, erratic), std_tail_.after(gap.std, erratic)};
    }
    fine->errors.mean =
        std::max(fine->errors.mean, rounding_error(*fine, observations.last_time()));
    if (goal_.demand.posterior) met = std::max(met, fine->errors.worst() / projection_share);
    fine->errors.mean = std::hypot(fine->errors.mean, fine->projection.unseen);
    return max_over(problem_.comm(),
                    std::isnan(fine->errors.mean + fine->errors.std) ? INFINITY : met);
  }

 private:
  [[nodiscard]] Solution solve(Projection projection) const {
    return solve_projected(problem_.comm(), std::move(projection), timeline_);
  }

  [[nodiscard]] Witnessed witnessed(const Solution& solution) const {
    return {solution.projection.lift.at(witnesses_), solution.posterior};
  }

  const Problem& problem_;
  const Goal& goal_;
  Timeline& timeline_;
  Functionals witnesses_;
  std::vector<Spectrum> spectra_;
  Tail spectrum_tail_;
  Tail mean_tail_;
  Tail std_tail_;
};

}  // namespace

Solution converge(const Problem& problem, Propagator& propagator, const Goal& goal,
                  Timeline& timeline) {
  const Phase phase("projection");
  const double last_time = problem.observations.last_time();
  Sequence sequence(problem, goal, timeline);
  double best = INFINITY;
  for (int stalled = 0, explosions = 0; stalled < patience;) {
    std::optional<Projection> projection = propagator.next();
    if (!projection) break;
    // A projection of a nonsymmetric system can be unstable by accident, and then says nothing.
    if (any_rank(problem.comm(),
                 projection->is_exact_in_time() && projection->dynamics->explodes_by(last_time))) {
      if (++explosions < most_explosions && !projection->converged && !problem.system.symmetric)
        continue;
      throw ComputeError("the state grows beyond the range of double precision within the record");
    }
    const double met = sequence.push(std::move(*projection));
    Solution& fine = *sequence.fine;
    if (!goal.insist && sequence.coarse) {  // the gap is half the error at first order
      sequence.coarse->errors = {2 * fine.errors.mean, 2 * fine.errors.std};
      sequence.coarse->spectrum_error = 2 * fine.spectrum_error;
      sequence.coarse->variance_ratio = fine.variance_ratio;
      sequence.coarse->neighbour = std::move(fine.projection);
      return std::move(*sequence.coarse);
    }
    if (met <= goal.demand.tolerance) {
      if (!fine.projection.converged) fine.neighbour = std::move(sequence.coarse->projection);
      return std::move(fine);
    }

    progress(fmt::format("projection of size {}: error {:.1e}", fine.projection.size(), met));
    const bool at_rounding = fine.spectrum_error < 1e-5 && met > 0.7 * best;
    stalled = any_rank(problem.comm(), at_rounding) ? stalled + 1 : 0;
    best = std::min(best, met);
    if (fine.projection.converged) break;
  }
  throw ComputeError("-tol {:g} was not reached; the best accuracy was {:.1e}: {}",
                     goal.demand.tolerance, best, propagator.remedy());
}

}  // namespace backcast
