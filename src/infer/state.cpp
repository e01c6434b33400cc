#include "backcast/infer/state.hpp"

#include "backcast/petsc/ledger.hpp"

namespace backcast {
namespace {

constexpr Index rows_at_once = 2048;

// The relative error that solves on a fine mesh, or a fractional power, leave in the informed part
// of a variance.
constexpr double variance_rounding = 1e-10;

// The error in a probe's std, from subtracting that part, above which it is worth avoiding.
constexpr double negligible_rounding = 1e-6;

// How many times the prior's variance exceeds the posterior's, where that is most.
double largest_cancellation(const Marginals& marginals) {
  const Eigen::ArrayXd ratios = marginals.prior_std.array() / marginals.std.array();
  return (ratios > 1).select(ratios.square(), 1).matrix().lpNorm<Eigen::Infinity>();
}

// With nothing outside z, the remainder's variance is a sum of squares, and nothing cancels.
Vector remainder_within(const Span& lift, const Matrix& directions) {
  const Matrix identity = Matrix::Identity(directions.rows(), directions.rows());
  return Informed::of(lift, {.directions = identity - product_nt(directions, directions),
                             .spread = identity})
      .before;
}

// Taking the informed directions out of the probes' weights first leaves nothing to cancel.
Vector remainder_at(const Problem& problem, const Projection& projection, const Update& update,
                    const Functionals& probes, const Span& lift) {
  const Matrix along = lift.combine(update.directions);
  Vector remainder(probes.count());
  for (Index first = 0; first < probes.count(); first += block_width) {
    const Index count = std::min(block_width, probes.count() - first);
    const Block informed =
        projection.adjoint(product_nt(update.duals, along.middleRows(first, count)));
    const Block rest =
        probes.columns(first, count) - multiply_transpose(problem.system.e, informed);
    remainder.segment(first, count) =
        inner(problem.comm(), rest, problem.prior.apply(rest)).diagonal();
  }
  return remainder;
}

Marginals sampled_marginals(const Problem& problem, const Projection& projection,
                            const Update& update, Vector mean, const Informed& informed,
                            Index draws) {
  const Sampler sampler(problem, projection, update);
  Vector remainder = Vector::Zero(mean.size());
  for (Index first = 0; first < draws; first += block_width) {
    progress(fmt::format("sampling the variance: {} of {} draws", first, draws));
    const Share some{first, std::min(block_width, draws - first)};
    const Block states =
        sampler.complete(Random{}, some, Matrix::Zero(update.directions.cols(), some.count));
    remainder += (states.colwise() - mean).rowwise().squaredNorm() / draws;
  }
  Marginals result = informed.with(std::move(mean), remainder);
  result.accuracy = 1 / std::sqrt(2 * draws);
  result.std_error = result.accuracy * remainder.cwiseQuotient(result.std);
  note(
      fmt::format("The prior's variance cannot be had from a factor here, so the standard "
                  "deviation at the nodes "
                  "is sampled, to about {:.0f}% (see std_error). At probes it is exact.",
                  100 * result.accuracy));
  return result;
}

}  // namespace

Update Update::of(const Posterior& posterior, double tolerance) {
  const Index rank = count_above(posterior.values, std::sqrt(2 * tolerance));
  return {posterior.mean, posterior.directions.leftCols(rank), posterior.duals.leftCols(rank),
          Vector((1 + posterior.values.head(rank).array().square()).rsqrt()).asDiagonal()};
}

Informed Informed::of(const Span& lift, const Update& update) {
  const Index rows = lift.columns.local_rows();
  const Matrix coefficients = product(lift.coefficients, update.directions);
  const bool uncorrelated = update.spread.isDiagonal(0);
  const Eigen::RowVectorXd variances = update.spread.diagonal().cwiseAbs2();
  Informed result{Vector(rows), Vector(rows)};
  for (Index first = 0; first < rows; first += rows_at_once) {
    const Index count = std::min(rows_at_once, rows - first);
    const Block along = lift.columns.combine(coefficients, {first, count});
    result.before.segment(first, count) = along.rowwise().squaredNorm();
    if (uncorrelated) {
      for (Index i = 0; i < count; ++i)
        result.after[first + i] = along.row(i).cwiseAbs2().dot(variances);
    } else {
      result.after.segment(first, count) = combine(along, update.spread).rowwise().squaredNorm();
    }
  }
  return result;
}

Marginals Informed::with(Vector mean, const Vector& remainder) const {
  const Vector rest = remainder.cwiseMax(0);
  return {std::move(mean), (rest + after).cwiseSqrt(), (rest + before).cwiseSqrt()};
}

Marginals Informed::within(Vector mean, const Vector& prior_variance) const {
  Marginals result = with(std::move(mean), prior_variance - before);
  result.accuracy = variance_rounding * largest_cancellation(result) / 2;
  return result;
}

Vector state_mean(const Problem& problem, const Projection& projection, const Vector& z) {
  return problem.prior_mean + projection.lift.combine(z);
}

Marginals state_marginals(const Problem& problem, const Solution& solution, const Update& update,
                          double tolerance, Index draws) {
  const Phase phase("variance");
  const Projection& projection = solution.projection;
  const Vector mean = state_mean(problem, projection, update.mean);
  const Informed informed = Informed::of(projection.lift, update);
  if (projection.complete)
    return informed.with(mean, remainder_within(projection.lift, update.directions));

  // The informed part cancels most of the prior's variance, and magnifies its error as much.
  for (double aim = 0.2 * tolerance * solution.variance_ratio;;) {
    const std::optional<Variance> prior = problem.prior.variance(aim);
    if (!prior) return sampled_marginals(problem, projection, update, mean, informed, draws);
    Marginals result = informed.with(mean, prior->values - informed.before);
    const double magnification = max_over(problem.comm(), largest_cancellation(result));
    result.accuracy = std::max(prior->relative_error, 1e-15) * magnification / 2;
    if (result.accuracy <= tolerance) return result;
    if (prior->relative_error > aim || prior->relative_error < 1e-15) {
      throw ComputeError(
          "the standard deviation at the nodes can be had to {:.1e} only, as the data cancel all "
          "but {:.0e} of the prior's variance; loosen -tol, or use -variance none with -probes",
          result.accuracy, 1 / magnification);
    }
    aim = 0.2 * tolerance / magnification;
  }
}

Marginals marginals_at(const Problem& problem, const Projection& projection, const Update& update,
                       const Functionals& probes) {
  const Phase phase("probes");
  const Span lift = projection.lift.sampled(probes);
  const Informed informed = Informed::of(lift, update);
  const Vector mean = probes.offset + probes.apply(problem.comm(), Block(problem.prior_mean)) +
                      lift.combine(update.mean);
  if (projection.complete) return informed.with(mean, remainder_within(lift, update.directions));
  Marginals result = informed.within(mean, prior_variance_at(problem.prior, probes));
  // A prior given by modes is projected only approximately, so its duals are not exact.
  if (problem.prior.modal_variance() ||
      !any_rank(problem.comm(), result.accuracy > negligible_rounding))
    return result;
  return informed.with(mean, remainder_at(problem, projection, update, probes, lift));
}

void require_accurate(const Marginals& probes, double tolerance) {
  if (probes.accuracy <= tolerance) return;
  throw ComputeError(
      "the standard deviation at a probe can be had to {:.1e} only, as the data cancel all but "
      "{:.0e} of the prior's variance there; loosen -tol, or move the probe off the sensors",
      probes.accuracy, 1 / largest_cancellation(probes));
}

Sampler::Sampler(const Problem& problem, const Projection& projection, const Update& update)
    : problem_(problem),
      projection_(projection),
      update_(update),
      duals_(projection.adjoint(update.duals)) {}

Block Sampler::moved(const Random& random, Share draws,
                     const std::function<Matrix(const Matrix&)>& change) const {
  const Phase phase("samples");
  Block states = problem_.prior.draw(random, draws);
  states += projection_.lift.combine(
      product(update_.directions,
              change(inner(problem_.comm(), duals_, multiply(problem_.system.e, states))))
          .colwise() +
      update_.mean);
  return states.colwise() + problem_.prior_mean;
}

Block Sampler::draw(const Random& random, Share draws) const {
  return moved(random, draws, [&](const Matrix& along) -> Matrix {
    return product(update_.spread, along) - along;
  });
}

Block Sampler::complete(const Random& random, Share draws, const Matrix& informed) const {
  return moved(random, draws, [&](const Matrix& along) -> Matrix { return informed - along; });
}

}  // namespace backcast
