#include "backcast/infer/design.hpp"

#include <algorithm>

#include "backcast/infer/converge.hpp"
#include "backcast/infer/evidence.hpp"
#include "backcast/linalg/block.hpp"
#include "backcast/petsc/ledger.hpp"

namespace backcast {
namespace {

constexpr Index candidates_at_once = 128;

struct Candidate {
  Index number;
  Matrix signal;  // its Fisher information is signal signal^T, where the covariance is I
  double gain;
  std::size_t placed = 0;  // how many sensors that covariance takes account of
};

// Each direction left out would add less than tolerance^2 of a nat, or of the whole gain.
Index worth_keeping(const Vector& tau, double tolerance) {
  return count_above(tau, tolerance * std::min(1.0, tau.norm()));
}

// A sensor's history holds few independent numbers, however many readings it has.
Candidate compressed(Index number, const Matrix& signal, double tolerance) {
  const Svd history = svd(triangular_factor(signal));
  const Index rank = worth_keeping(history.values, tolerance);
  return {number, product(signal, history.right.leftCols(rank)),
          information_gain(history.values.head(rank))};
}

void add_candidates(std::vector<Candidate>& candidates, Share some, const Response& response,
                    const Matrix& states, const Observations& plan, double tolerance) {
  const Vector std = plan.noise().std.segment(some.first, some.count);
  const Observations theirs(Readings::plan(plan.readings().times, some.count), {std});
  Response part = response;
  part.at = [&](double t) -> Matrix { return response.at(t).middleRows(some.first, some.count); };
  std::vector<Matrix> steps;
  Timeline(theirs).for_each_condensed(
      part.to(states), [&](auto, const Matrix& rows) { steps.emplace_back(rows.transpose()); });
  Matrix signal(states.cols(), std::ssize(steps));
  for (Index i = 0; i < some.count; ++i) {
    for (Index step = 0; step < signal.cols(); ++step)
      signal.col(step) = steps[step].col(i) / std[i];
    candidates.push_back(compressed(some.first + i, signal, tolerance));
  }
}

bool is_worse(const Candidate& one, const Candidate& other) {
  return one.gain != other.gain ? one.gain < other.gain : one.number > other.number;
}

// The gain is submodular: it only falls as sensors are placed. So an old gain is an upper bound,
// and a candidate is brought up to date only when it reaches the top of the heap.
void refresh_top(std::vector<Candidate>& heap, const std::vector<Posterior>& placed) {
  while (!heap.empty() && heap.front().placed < placed.size()) {
    std::ranges::pop_heap(heap, is_worse);
    Candidate& stale = heap.back();
    while (stale.placed < placed.size()) stale.signal = placed[stale.placed++].spread(stale.signal);
    stale.gain = information_gain(singular_values(triangular_factor(stale.signal)));
    std::ranges::push_heap(heap, is_worse);
  }
}

// states are those that any candidate sees, each of one prior standard deviation.
std::vector<Placement> choose(MPI_Comm comm, const Response& response, const Matrix& states,
                              const Observations& plan, Index count, double tolerance) {
  const Phase phase("design");
  const Index total = plan.noise().std.size();
  std::vector<Candidate> heap;
  const Share mine = even_share(comm, total);
  together(comm, [&] {
    for (Index done = 0; done < mine.count; done += candidates_at_once) {
      add_candidates(heap, {mine.first + done, std::min(candidates_at_once, mine.count - done)},
                     response, states, plan, tolerance);
    }
  });
  std::ranges::make_heap(heap, is_worse);

  std::vector<Placement> result;
  std::vector<Posterior> placed;
  while (std::ssize(result) < count) {
    together(comm, [&] { refresh_top(heap, placed); });
    const double my_gain = heap.empty() ? -1 : heap.front().gain;
    const double gain = max_over(comm, my_gain);
    const Index number = min_over(comm, my_gain == gain ? heap.front().number : total);
    const bool is_mine = !heap.empty() && heap.front().number == number;
    Matrix signal =
        Matrix::Zero(states.cols(), max_over(comm, is_mine ? heap.front().signal.cols() : 0));
    if (is_mine) {
      std::ranges::pop_heap(heap, is_worse);
      signal = std::move(heap.back().signal);
      heap.pop_back();
    }
    sum_in_place(comm, signal);
    Svd informed = svd(std::move(signal));
    placed.push_back(
        {.values = std::move(informed.values), .directions = std::move(informed.left)});
    result.push_back({number, gain});
    progress(fmt::format("placed {} of {} sensors", result.size(), count));
  }
  return result;
}

}  // namespace

Design place_sensors(const Problem& problem, const Settings& settings, Index count) {
  const Noise& noise = problem.observations.noise();
  if (count > noise.std.size())
    throw InputError("-count {} is more than the {} candidates", count, noise.std.size());
  if (noise.correlation.size() > 0)
    throw InputError("design takes independent noise; give -noise_std");
  const Observations plan(Readings::plan(problem.observations.readings().times, noise.std.size()),
                          noise);
  // A gain depends on the spectrum alone, so there is no log to simulate.
  Timeline timeline(plan, Vector::Zero(plan.readings().count()));
  const Goal goal{.demand = {.tolerance = settings.tolerance, .posterior = false},
                  .spectrum_tolerance = settings.tolerance};
  const Problem all = observed_by(problem, plan);
  const auto [route, propagator] = make_propagator(all, settings.propagator, goal.demand);
  const Solution solution = converge(all, *propagator, goal, timeline);
  const Vector& tau = solution.signal.values;
  const Index rank = worth_keeping(tau, settings.tolerance);
  const Matrix states =
      product(solution.projection.prior_root, solution.signal.right.leftCols(rank));
  return {
      choose(problem.comm(), solution.projection.response, states, plan, count, settings.tolerance),
      information_gain(tau), route, rank, solution.spectrum_error};
}

}  // namespace backcast
