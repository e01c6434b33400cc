#include "backcast/propagate/poles.hpp"

#include <algorithm>

#include "backcast/linalg/random.hpp"

namespace backcast {
namespace {

using Complex = std::complex<double>;

// The factor by which a pole, with its conjugate if it has one, damps the error at a target.
double damping(Complex pole, Complex target) {
  const auto one = [&](Complex p) { return std::abs((target - p) / (target + std::conj(p))); };
  return pole.imag() == 0 ? one(pole) : one(pole) * one(std::conj(pole));
}

// A shell shows its size by what it does to noise.
double largest_gain(const System& system, Mat matrix) {
  if (system.own_solvers) {
    const Block noise = Random{}.normal_block(owned_rows(matrix), {0, 1});
    return max_over(system.comm(), multiply(matrix, noise).lpNorm<Eigen::Infinity>());
  }
  double norm = 0;
  check(MatNorm(matrix, NORM_INFINITY, &norm));
  return norm;
}

}  // namespace

OwnedMat negated(Mat matrix) {
  OwnedMat result;
  check(MatDuplicate(matrix, MAT_COPY_VALUES, result.out()));
  check(MatScale(result, -1));
  return result;
}

Pencil resolvent_pencil(const System& system) {
  if (system.own_solvers) return Pencil(system.own_solvers);
  const OwnedMat k = negated(system.a);
  return {k, system.e, system.decaying ? Structure::positive_definite : Structure::general};
}

Poles::Poles(const System& system, double reuse, std::size_t capacity)
    : comm_(system.comm()),
      pencil_(resolvent_pencil(system)),
      reuse_(reuse),
      capacity_(capacity),
      fastest_rate_(largest_gain(system, system.a) / largest_gain(system, system.e)),
      real_only_(system.own_solvers != nullptr) {}

Pole Poles::factor(Complex shift) const {
  if (shift.imag() != 0) return {shift, pencil_.complex_solver(shift)};
  try {
    return {shift, pencil_.solver(shift.real())};
  } catch (const SingularMatrix&) {  // an unstable system has an eigenvalue just there
    return {1.1 * shift, pencil_.solver(1.1 * shift.real())};
  }
}

Pole Poles::next(const Eigen::VectorXcd& targets) {
  Vector left = Vector::Zero(targets.size());  // the logarithm of the error
  for (Index i = 0; i < targets.size(); ++i) {
    for (const Complex pole : history_)
      left[i] += std::log(std::max(damping(pole, targets[i]), 0.01));
  }
  Index worst = 0;
  left.maxCoeff(&worst);
  Complex target(targets[worst].real(), std::abs(targets[worst].imag()));
  if (real_only_) target = std::abs(target);
  broadcast(comm_, std::span(&target, 1));

  const auto best = std::ranges::min_element(
      held_, {}, [&](const Pole& pole) { return damping(pole.shift, target); });
  if (best != held_.end() && damping(best->shift, target) <= reuse_) {
    std::rotate(best, best + 1, held_.end());
  } else {
    // A real pole costs a quarter of a complex one.
    if (damping(std::abs(target), target) <= 0.7 * reuse_) target = std::abs(target);
    // At the edge of the spectrum, half of a pole's reach would be wasted.
    if (best != held_.end() && best->is_real() && target.imag() == 0) {
      target *= std::pow(best->shift.real() / target.real(), 0.2);
    }
    if (held_.size() == capacity_) held_.erase(held_.begin());
    held_.push_back(factor(target));
    ++distinct_;
  }
  history_.push_back(held_.back().shift);
  return held_.back();
}

}  // namespace backcast
