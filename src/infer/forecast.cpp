#include "backcast/infer/forecast.hpp"

#include "backcast/infer/posterior_covariance.hpp"
#include "backcast/petsc/ledger.hpp"
#include "backcast/propagate/dense_system.hpp"
#include "backcast/propagate/exponential.hpp"
#include "backcast/propagate/krylov.hpp"

namespace backcast {
namespace {

// Errors are relative to a standard deviation, unless it has fallen below these shares of its
// value at time 0, or of its root mean square over the unknowns.
constexpr double vanished = 1e-6;
constexpr double quiet = 1e-2;

constexpr double flow_share = 3e-3;  // of the tolerance, for an error measured in a norm
constexpr double rough = 3e-3;       // the accuracy of draws, and of the choice of directions
constexpr Index most_draws = 128;
constexpr Index probes_at_once = 2 * block_width;

// The combinations of some vectors, with this Gram matrix, that are orthonormal and matter.
Matrix whitening(MPI_Comm comm, const Matrix& gram, double least) {
  const SymmetricEigen modes = symmetric_eigen(gram);
  const Index rank = count_above(modes.values, least * modes.values.norm());
  Matrix result = modes.vectors.rightCols(rank) *
                  modes.values.tail(rank).cwiseSqrt().cwiseInverse().asDiagonal();
  broadcast(comm, result);
  return result;
}

// A covariance as L L^T + a leftover, where L = covariance D for functionals D that are
// uncorrelated and of unit variance. The split is exact however well or badly D is chosen.
class Split {
 public:
  Split(const Prior& covariance, MPI_Comm comm, Index rows)
      : covariance_(covariance), duals_(comm, rows), factor_(comm, rows) {}

  [[nodiscard]] Index rank() const { return factor_.count(); }

  // New draws each time, which are independent of the choices made so far.
  Block draw_leftover() {
    const Block states = covariance_.draw(Random{.seed = 1}, {drawn_, block_width});
    drawn_ += block_width;
    return states - factor_.combine(duals_.inner(states));
  }

  // Returns the new columns of L.
  Block extend(Block duals) {
    for (int pass = 0; pass < 2; ++pass) duals -= duals_.combine(factor_.inner(duals));
    const Block image = covariance_.apply(duals);
    const Matrix recipe = whitening(duals_.comm(), inner(duals_.comm(), duals, image), 1e-8);
    duals_.append(combine(duals, recipe));
    factor_.append(combine(image, recipe));
    return factor_.last_block();
  }

 private:
  const Prior& covariance_;
  Columns duals_;
  Columns factor_;
  Index drawn_ = 0;
};

// The variance at later times, as the squares of F(t) L and of a few draws of the leftover. L grows
// by the functionals that those draws show to matter at the latest time where they are not
// negligible. Later times need fewer, and so are settled first.
class LaterVariance {
 public:
  LaterVariance(const System& system, const Prior& covariance, Exponential& flow,
                std::span<const double> times)
      : comm_(system.comm()),
        unknowns_(static_cast<double>(global_rows(system.a))),
        flow_(flow),
        open_(times),
        split_(covariance, comm_, system.rest.size()),
        captured_(Matrix::Zero(system.rest.size(), std::ssize(times))),
        leftover_(captured_) {}

  // The norm of the standard deviation at each time, as the flow measures errors.
  [[nodiscard]] const Vector& size() const { return size_; }

  Forecast resolve(double tolerance, Index most_directions) {
    Forecast result;
    for (bool stuck = false;;) {
      const Block draws = split_.draw_leftover();
      leftover_.leftCols(std::ssize(open_)).setZero();
      // Each settled time is dropped, unless a later one is not.
      Block latest;
      Index unsettled = 0;
      Vector errors(open_.size());
      add_draws(draws, [&](Index time, const BlockView& later) {
        errors[time] = sampling_error(time, block_width);
        if (errors[time] <= 0.7 * tolerance) return;
        unsettled = time + 1;
        latest = later;
      });
      for (const double error : errors.tail(errors.size() - unsettled))
        result.accuracy = std::max(result.accuracy, error);
      open_ = open_.first(unsettled);
      if (open_.empty() || stuck || split_.rank() >= most_directions) break;
      progress(fmt::format("forecast: {} directions, {} times to go", split_.rank(), unsettled));
      stuck = capture(latest, flow_share * tolerance) == 0;
    }
    Vector draws = Vector::Constant(captured_.cols(), block_width);
    if (!open_.empty()) {
      for (Index drawn = block_width; drawn < most_draws; drawn += block_width)
        add_draws(split_.draw_leftover(), [](Index, const BlockView&) {});
      draws.head(std::ssize(open_)).setConstant(most_draws);
      leftover_.leftCols(std::ssize(open_)) *= static_cast<double>(block_width) / most_draws;
    }
    result.std = (captured_ + leftover_).cwiseSqrt();
    if (open_.empty()) return result;

    const auto std = result.std.array().max(std::numeric_limits<double>::min());
    result.std_error =
        (leftover_.array() / std).matrix() * (2 * draws).cwiseSqrt().cwiseInverse().asDiagonal();
    for (Index time = 0; time < std::ssize(open_); ++time)
      result.accuracy = std::max(result.accuracy, sampling_error(time, most_draws));
    note(fmt::format(
        "Up to time {:g} too much fine detail survives to resolve, so part of the forecast's "
        "standard deviation at the nodes is sampled, to {:.2g}% or better (see std_error). At "
        "probes it is exact.",
        open_.back(), 100 * result.accuracy));
    return result;
  }

 private:
  [[nodiscard]] double mean_of(double local_sum) const {
    return sum_over(comm_, local_sum) / unknowns_;
  }

  void add_draws(const Block& draws, const Exponential::Visitor& visit) {
    const bool first = size_.size() == 0;
    if (first) least_variance_ = vanished * vanished * mean_of(draws.squaredNorm()) / block_width;
    const Vector norms =
        flow_.forward(draws, open_, {rough}, [&](Index time, const BlockView& later) {
          leftover_.col(time) += later.rowwise().squaredNorm() / block_width;
          visit(time, later);
        });
    if (first) size_ = norms.cwiseMax(vanished * norms[0]) / std::sqrt(block_width);
  }

  // The variance to which errors are relative.
  [[nodiscard]] Vector yardstick(Index time) const {
    const Vector variance = captured_.col(time) + leftover_.col(time);
    return variance.cwiseMax(std::max({quiet * quiet * mean_of(variance.sum()), least_variance_,
                                       std::numeric_limits<double>::min()}));
  }

  // Two standard errors of the standard deviation, relative, where that is largest.
  [[nodiscard]] double sampling_error(Index time, double draws) const {
    const Vector share = leftover_.col(time).cwiseQuotient(yardstick(time));
    return max_over(comm_, share.lpNorm<Eigen::Infinity>()) * std::sqrt(2 / draws);
  }

  // Returns by how many columns L grew.
  Index capture(const Block& later, double accuracy) {
    const Block weighted = yardstick(std::ssize(open_) - 1).cwiseInverse().asDiagonal() * later;
    const Block duals = combine(weighted, whitening(comm_, inner(comm_, weighted, later), 1e-5));
    const Block added = split_.extend(flow_.rough_adjoint(duals, open_.back(), rough));
    if (added.cols() == 0) return 0;
    flow_.forward(added, open_, {.absolute = accuracy * size_},
                  [&](Index time, const BlockView& states) {
                    captured_.col(time) += states.rowwise().squaredNorm();
                  });
    return added.cols();
  }

  MPI_Comm comm_;
  double unknowns_;
  Exponential& flow_;
  std::span<const double> open_;  // the times that are not yet settled
  Split split_;
  Matrix captured_;
  Matrix leftover_;
  Vector size_;
  double least_variance_ = 0;
};

Matrix carry(Exponential& flow, const System& system, const Vector& state,
             std::span<const double> times, const Exponential::Accuracy& accuracy) {
  Matrix result(state.size(), std::ssize(times));
  flow.forward(state - system.rest, times, accuracy,
               [&](Index time, const BlockView& later) { result.col(time) = system.rest + later; });
  return result;
}

// What the projection's sensors would read, less their values at rest.
Forecast readings_of(const Projection& projection, Index sensors, std::span<const double> times) {
  Forecast result{Matrix(sensors, times.size()), Matrix(sensors, times.size())};
  for (Index i = 0; i < std::ssize(times); ++i) {
    const Matrix response = projection.response.at(times[i]);
    result.mean.col(i) = product(response, projection.start);
    result.std.col(i) = product(response, projection.prior_root).rowwise().norm();
  }
  return result;
}

Functionals every_unknown(const System& system) {
  const OwnedMat identity = make_identity(system.comm(), system.rest.size());
  return {local_rows(identity).transpose(), Vector::Zero(global_rows(identity))};
}

}  // namespace

Forecaster::Forecaster(const Problem& problem, const Projection& projection, const Update& update,
                       double tolerance)
    : system_(problem.system),
      tolerance_(tolerance),
      dense_(projection.complete && is_small(problem.system)),
      mean_(state_mean(problem, projection, update.mean)),
      covariance_(posterior_covariance(problem, projection, update)) {}

// The probes are the sensors of a problem whose prior is the posterior.
Forecast Forecaster::projected(Functionals probes, std::span<const double> times) const {
  const Index count = probes.count();
  const System system = system_.observed_by(std::move(probes));
  const Observations plan(Readings::plan({times.begin(), times.end()}, count),
                          {Vector::Ones(count)});
  const Problem problem{system, *covariance_, plan, mean_};
  const auto propagator = dense_ ? dense_propagator(problem) : krylov_propagator(problem, {});
  std::optional<Forecast> before;
  while (const std::optional<Projection> projection = propagator->next()) {
    if (any_rank(system.comm(), projection->dynamics->explodes_by(times.back()))) {
      if (!projection->converged && !system.symmetric) continue;  // unstable by accident
      throw ComputeError("the state overflows before the last time of the forecast");
    }
    Forecast now = readings_of(*projection, count, times);
    double gap = projection->converged ? 0 : INFINITY;
    if (before && !projection->converged) {
      const Vector initial =
          product(projection->dynamics->c, projection->prior_root).rowwise().norm();
      const Eigen::ArrayXXd yardstick =
          now.std.cwiseMax(vanished * initial.replicate(1, std::ssize(times)));
      const Eigen::ArrayXXd change =
          ((now.mean - before->mean).cwiseAbs() - 1e-12 * now.mean.cwiseAbs())
              .cwiseMax((now.std - before->std).cwiseAbs());
      gap = (change == 0).select(0, change / yardstick).maxCoeff<Eigen::PropagateNaN>();
    }
    now.accuracy = max_over(system.comm(), std::isnan(gap) ? INFINITY : gap);
    if (projection->converged ||
        (now.accuracy <= 0.1 * tolerance_ && before->accuracy <= 10 * tolerance_)) {
      now.mean.colwise() += system.at_rest();
      return now;
    }
    before = std::move(now);
  }
  throw ComputeError("the forecast at the probes did not reach -tol {:g}; loosen it", tolerance_);
}

Forecast Forecaster::at(const Functionals& probes, std::span<const double> times) const {
  const Phase phase("forecast");
  Forecast result{Matrix(probes.count(), times.size()), Matrix(probes.count(), times.size())};
  const Index batch = dense_ ? probes.count() : probes_at_once;
  for (Index first = 0; first < probes.count(); first += batch) {
    const Index count = std::min(batch, probes.count() - first);
    const Forecast some = projected(
        {probes.local.middleRows(first, count), probes.offset.segment(first, count)}, times);
    result.mean.middleRows(first, count) = some.mean;
    result.std.middleRows(first, count) = some.std;
    result.accuracy = std::max(result.accuracy, some.accuracy);
  }
  return result;
}

Forecast Forecaster::everywhere(std::span<const double> times, Index most_directions) const {
  const Phase phase("forecast");
  if (dense_) {
    const Forecast whole = projected(every_unknown(system_), times);
    const Share mine = owned_rows(system_.a);
    return {whole.mean.middleRows(mine.first, mine.count),
            whole.std.middleRows(mine.first, mine.count)};
  }
  Exponential flow(system_);
  LaterVariance variance(system_, *covariance_, flow, times);
  Forecast result = variance.resolve(tolerance_, most_directions);
  result.mean = carry(flow, system_, mean_, times,
                      {.absolute = 0.1 * flow_share * tolerance_ * variance.size()});
  return result;
}

Matrix Forecaster::mean_everywhere(std::span<const double> times) const {
  if (dense_) return everywhere(times).mean;
  const Phase phase("forecast");
  Exponential flow(system_);
  return carry(flow, system_, mean_, times, {.relative = 1e-7 * tolerance_});
}

}  // namespace backcast
