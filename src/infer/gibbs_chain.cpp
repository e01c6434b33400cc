#include "gibbs_chain.hpp"

namespace backcast {
namespace {

// A block costs readings * width^2. The strong coordinates are coupled through the variances and
// move together; the weak ones are nearly independent, so narrow blocks lose nothing.
constexpr Index strong_width = 96;
constexpr Index weak_width = 8;

// Adler's overrelaxation: the strong coordinates land beyond their conditional mean, which
// offsets the drag of the variances.
constexpr double overrelaxation = -0.6;

constexpr double least_variance = 1e-10;  // keeps a block's precision definite in rounding

// Given its residual, the inverse of a reading's variance is inverse Gaussian. This is the
// transformation of Michael, Schucany and Haas, in a form that does not cancel.
double draw_variance(double residual, double chi_square, double uniform) {
  const double centre = std::abs(residual) / laplace_rate;
  const double excess = chi_square / (2 * laplace_rate * laplace_rate);
  const double larger = centre + excess + std::sqrt(excess * (excess + 2 * centre));
  return uniform * (larger + centre) <= larger ? larger : centre * centre / larger;
}

}  // namespace

GibbsChain::GibbsChain(const GibbsTarget& target, Random random, Index number, Vector start)
    : target_(&target),
      random_(random),
      number_(number),
      state_(std::move(start)),
      residual_(target.regression.data - product(target.regression.forward, state_)) {}

Vector GibbsChain::snapshot() const {
  Vector all(1 + state_.size() + residual_.size());
  all << static_cast<double>(sweeps_), state_, residual_;
  return all;
}

void GibbsChain::restore(const Vector& snapshot) {
  sweeps_ = static_cast<Index>(snapshot[0]);
  state_ = snapshot.segment(1, state_.size());
  residual_ = snapshot.tail(snapshot.size() - 1 - state_.size());
}

Vector GibbsChain::score() const {
  return target_->tilt - state_ +
         laplace_rate * product_tn(target_->regression.forward, Vector(residual_.cwiseSign()));
}

Vector GibbsChain::draw_inverse_stds() const {
  Vector variances(residual_.size());
  for (Index i = 0; i < variances.size(); i += 2) {
    const auto [radial, angular, first, second] = random_.uniforms(i, sweeps_, 2 * number_);
    // The squares of Box and Muller's pair of normal numbers.
    const double both = -2 * std::log(radial);
    const double part = (1 + std::cos(std::numbers::pi * angular)) / 2;
    variances[i] = draw_variance(residual_[i], both * part, first);
    if (i + 1 < variances.size())
      variances[i + 1] = draw_variance(residual_[i + 1], both * (1 - part), second);
  }
  return variances.array().max(least_variance).rsqrt();
}

void GibbsChain::draw_block(Share block, double relaxation, const Vector& inverse_stds,
                            const Vector& white) {
  const auto [first, count] = block;
  const auto rows = target_->regression.forward.middleCols(first, count);
  const Matrix root = precision_factor(rows, inverse_stds);
  Vector step = target_->tilt.segment(first, count) - state_.segment(first, count) +
                product_tn(rows, Vector(inverse_stds.cwiseAbs2().cwiseProduct(residual_)));
  root.triangularView<Eigen::Lower>().solveInPlace(step);
  step = (1 - relaxation) * step +
         std::sqrt(1 - relaxation * relaxation) * white.segment(first, count);
  root.transpose().triangularView<Eigen::Upper>().solveInPlace(step);
  state_.segment(first, count) += step;
  residual_ -= product(rows, step);
}

void GibbsChain::sweep() {
  const Index size = state_.size();
  const Vector inverse_stds = draw_inverse_stds();
  Vector white(size + 3);
  for (Index j = 0; j < size; j += 4) {
    std::ranges::copy(random_.normals(j, sweeps_, 2 * number_ + 1), white.begin() + j);
  }
  for (Index first = 0; first < size;) {
    const bool strong = first < target_->strong;
    const Index count = strong ? std::min(strong_width, target_->strong - first)
                               : std::min(weak_width, size - first);
    draw_block({first, count}, strong ? overrelaxation : 0, inverse_stds, white);
    first += count;
  }
  ++sweeps_;
}

}  // namespace backcast
