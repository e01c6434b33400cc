#include "backcast/infer/gibbs.hpp"

#include <optional>

#include "backcast/linalg/block.hpp"
#include "backcast/linalg/checkpoint.hpp"
#include "backcast/petsc/ledger.hpp"
#include "gibbs_chain.hpp"

namespace backcast {
namespace {

using Array = Eigen::ArrayXd;

constexpr double largest_r_hat = 1.01;
constexpr double strong_signal = 0.3;  // the least length of a strong coordinate's column
constexpr Index first_length = 100;    // of a chain, when it is first judged
constexpr Index leg_length = 100;      // draws of each chain in one stage of a checkpoint
constexpr Index length_unit = 10;      // a tenth of a chain is warm-up, and the rest is halved

// A reading whose residual is this many times the scatter of its prediction keeps its sign.
constexpr double usual_margin = 5.5;
constexpr double least_margin = 4;
constexpr Index scatter_draws = 128;

// The log likelihood of a reading that keeps its sign is linear, so it only tilts the density.
// That leaves about sqrt(readings * coordinates) of a long log to the chains, and no spike.
// The target's origin is the mode.
GibbsTarget screened(const Regression& regression, const Vector& mode, const Array& residual,
                     const Array& scatter) {
  std::vector<Index> near;
  Vector pulls = laplace_rate * residual.sign();
  for (Index i = 0; i < residual.size(); ++i) {
    if (std::abs(residual[i]) > usual_margin * scatter[i]) continue;
    near.push_back(i);
    pulls[i] = 0;
  }
  return {{regression.forward(near, Eigen::all), residual(near)},
          product_tn(regression.forward, pulls) - mode,
          count_above(regression.forward.colwise().norm().transpose(), strong_signal)};
}

// All the chains, of which this rank runs its share.
class Ensemble {
 public:
  // The chains start twice as far out as the rough root of the covariance says.
  Ensemble(MPI_Comm comm, const GibbsTarget& target, const Matrix& rough_spread,
           const GibbsSettings& settings)
      : comm_(comm),
        target_(target),
        seed_(settings.seed),
        mine_(even_share(comm, gibbs_chains)),
        capacity_(std::max<Index>(1024, settings.effective_samples)),
        size_(rough_spread.rows()),
        records_(mine_.count, Matrix(2 * size_, 0)) {
    const Random random{settings.seed, Purpose::chain};
    const Matrix white = random.normal_block({-size_, size_}, {0, gibbs_chains});
    for (Index number = mine_.first; number < mine_.first + mine_.count; ++number)
      chains_.emplace_back(target, random, number, 2 * product(rough_spread, white.col(number)));
  }

  [[nodiscard]] Index sweeps() const { return length_ * stride_; }

  void run_to(Index sweeps) {
    for (; sweeps > capacity_ * stride_; stride_ *= 2) {
      length_ /= 2;
      for (Matrix& record : records_)
        record = record(Eigen::all, Eigen::seqN(1, length_, 2)).eval();
    }
    const Index known = length_;
    length_ = (sweeps / stride_ / (2 * length_unit) + 1) * 2 * length_unit;
    for (Matrix& record : records_) record.conservativeResize(Eigen::NoChange, length_);
    for (Index first = known; first < length_; first += leg_length) {
      run_leg({first, std::min(leg_length, length_ - first)});
    }
  }

  // The states above their scores, for all chains after the warm-up.
  [[nodiscard]] Matrix records() const {
    const Index kept = length_ - length_ / length_unit;
    Matrix all = Matrix::Zero(2 * size_, gibbs_chains * kept);
    for (Index i = 0; i < mine_.count; ++i)
      all.middleCols((mine_.first + i) * kept, kept) = records_[i].rightCols(kept);
    sum_in_place(comm_, all);
    return all;
  }

 private:
  void run_leg(Share leg) {
    const StageInputs inputs = [&](Digest& digest) {
      const Matrix& forward = target_.regression.forward;
      digest.add(fmt::format("chains {} {} {}", seed_, stride_, leg.count))
          .add(std::span(forward.data(), forward.size()))
          .add(Block(target_.regression.data))
          .add(Block(target_.tilt));
      for (const GibbsChain& chain : chains_) digest.add(Block(chain.snapshot()));
    };
    Block draws(mine_.count * leg.count, 2 * size_);  // a row each
    Block ends(mine_.count, chains_.empty() ? 0 : chains_[0].snapshot().size());
    checkpointed(comm_, inputs, {&draws, &ends}, [&] {
      together(comm_, [&] {
        for (Index i = 0; i < mine_.count; ++i) {
          GibbsChain chain = chains_[i];
          for (Index draw = 0; draw < leg.count; ++draw) {
            for (Index step = 0; step < stride_; ++step) chain.sweep();
            draws.row(i * leg.count + draw) << chain.state().transpose(), chain.score().transpose();
          }
          ends.row(i) = chain.snapshot();
        }
      });
    });
    for (Index i = 0; i < mine_.count; ++i) {
      records_[i].middleCols(leg.first, leg.count) =
          draws.middleRows(i * leg.count, leg.count).transpose();
      chains_[i].restore(ends.row(i));
    }
  }

  MPI_Comm comm_;
  const GibbsTarget& target_;
  std::uint64_t seed_;
  Share mine_;
  Index capacity_;  // of a record, which is thinned to stay near it
  Index size_;
  std::vector<GibbsChain> chains_;
  std::vector<Matrix> records_;
  Index length_ = 0;
  Index stride_ = 1;
};

// The score s has mean 0 and covariance -I with the state x. So for any B, e = x + B s has the
// mean of x, and cov(x) = B + cov(e, x). With B fitted, e is constant where the law is Gaussian,
// and most of the Monte Carlo error goes. Returns false if the estimate is not yet definite.
bool estimate_moments(const Matrix& scores, GibbsResult& result) {
  const Vector mean = result.draws.rowwise().mean();
  const Vector mean_score = scores.rowwise().mean();
  const Matrix x = result.draws.colwise() - mean;
  const Matrix s = scores.colwise() - mean_score;
  const Vector b = -x.cwiseProduct(s).rowwise().sum().cwiseQuotient(s.rowwise().squaredNorm());
  const Matrix half = product_nt(Matrix(x + b.asDiagonal() * s), x) / (2 * x.cols());
  const Matrix covariance = half + half.transpose() + Matrix(b.asDiagonal());
  const Vector scales = x.rowwise().norm().cwiseInverse();
  const Vector values =
      symmetric_eigen(scales.asDiagonal() * covariance * scales.asDiagonal()).values;
  if (!(values[0] > 0)) return false;
  result.mean = mean + b.cwiseProduct(mean_score);
  result.spread = cholesky(covariance);
  return true;
}

// Runs the chains until they have mixed. Gives up as soon as their draws are not acceptable.
std::optional<GibbsResult> run(MPI_Comm comm, Ensemble ensemble, const GibbsSettings& settings,
                               const std::function<bool(const GibbsResult&)>& acceptable) {
  const auto wanted = static_cast<double>(settings.effective_samples);
  for (Index sweeps = first_length;;) {
    ensemble.run_to(std::min(sweeps, settings.most_sweeps));
    const Matrix records = ensemble.records();
    GibbsResult result{.draws = records.topRows(records.rows() / 2), .sweeps = ensemble.sweeps()};
    if (any_rank(comm, !acceptable(result))) return std::nullopt;
    result.mixing = mixing_of(result.draws, gibbs_chains);
    const auto [r_hat, samples] = result.mixing;
    const double shortfall =
        max_over(comm, std::max(wanted / samples, (r_hat - 1) / (largest_r_hat - 1)));
    if (shortfall <= 1 &&
        !any_rank(comm, !estimate_moments(records.bottomRows(records.rows() / 2), result))) {
      return result;
    }
    if (result.sweeps >= settings.most_sweeps) {
      throw ComputeError(
          "the chains had not mixed after {} sweeps each: R-hat is {:.3f} (at most {} will do), "
          "with {:.0f} of {} effective samples. Raise -max_sweeps, or -noise_std if the readings "
          "disagree by far more than it",
          result.sweeps, r_hat, largest_r_hat, samples, settings.effective_samples);
    }
    progress(fmt::format("sampling: {:.0f} effective samples, R-hat {:.3f}", samples, r_hat));
    sweeps =
        static_cast<Index>(std::clamp(shortfall, 1.1, 3.0) * static_cast<double>(result.sweeps));
  }
}

}  // namespace

Matrix GibbsResult::spaced_draws(Index count) const {
  Matrix chosen(draws.rows(), count);
  for (Index i = 0; i < count; ++i)
    chosen.col(i) = draws.col((2 * i + 1) * draws.cols() / (2 * count));
  return chosen;
}

GibbsResult gibbs_sample(MPI_Comm comm, const Regression& regression, const Vector& mode,
                         const GibbsSettings& settings) {
  const Index size = mode.size();
  if (size == 0) return {.draws = Matrix(0, settings.effective_samples)};
  const Array residual = regression.data - product(regression.forward, mode);

  // The curvature of rate |r|, smoothed over the width of the noise, gives a first covariance.
  const Array curvature =
      laplace_rate * std::sqrt(2 / std::numbers::pi) * (-residual.square().min(400) / 2).exp();
  const Matrix rough_spread =
      solve(regression.precision_root(curvature), Matrix::Identity(size, size));
  Array scatter = regression.energies(rough_spread).cwiseSqrt();
  const auto signs_hold = [&](const GibbsResult& result) {
    const Array seen =
        (regression.energies(result.spaced_draws(scatter_draws)) / scatter_draws).cwiseSqrt();
    const Array distance = residual.abs();
    if (!(distance > usual_margin * scatter && distance < least_margin * seen).any()) return true;
    scatter = scatter.max(1.2 * seen);
    return false;
  };
  for (;;) {
    const GibbsTarget target = screened(regression, mode, residual, scatter);
    std::optional<GibbsResult> result =
        run(comm, Ensemble(comm, target, rough_spread, settings), settings, signs_hold);
    if (!result) continue;
    result->mean += mode;
    result->draws.colwise() += mode;
    return std::move(*result);
  }
}

}  // namespace backcast
