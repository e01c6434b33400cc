#include "backcast/model/inverse_power.hpp"

#include <cmath>

#include "backcast/linalg/block.hpp"
#include "backcast/linalg/rational.hpp"
#include "backcast/model/structure.hpp"

namespace backcast {
namespace {

constexpr double apply_tolerance = 1e-10;

// How far the largest eigenvalue can exceed max K_ii / M_ii, for any of our elements.
constexpr double above_diagonal = 100;

}  // namespace

InversePower::InversePower(Mat k, Mat m) : k_(OwnedMat::share(k)), m_(OwnedMat::share(m)) {}

const Pencil& InversePower::pencil() const {
  if (!pencil_) pencil_.emplace(k_, m_, Structure::positive_definite);
  return *pencil_;
}

const Solver& InversePower::unshifted() const {
  if (!unshifted_) unshifted_ = pencil().solver(0);
  return *unshifted_;
}

InversePower::Spectrum InversePower::spectrum() const {
  if (spectrum_) return *spectrum_;
  const MPI_Comm comm = comm_of(k_);
  const Vector ratios = diagonal_of(k_).cwiseQuotient(diagonal_of(m_));
  const double stiffest = max_over(comm, ratios.size() > 0 ? ratios.maxCoeff() : 0.0);

  // Inverse iteration. The lowest mode of a diffusion has one sign, so a constant start holds it.
  const Share rows = owned_rows(k_);
  Block load = multiply(m_, Block(1 + 0.1 * Random{}.normal_block(rows, {0, 1}).array()));
  double lowest = INFINITY;
  for (double previous = 0; std::abs(lowest - previous) > 0.003 * previous;) {
    const Block mode = unshifted().solve(load);
    const double energy = inner(comm, mode, load)(0, 0);
    load = multiply(m_, mode);
    const double mass = inner(comm, mode, load)(0, 0);
    previous = std::isfinite(lowest) ? lowest : 0;
    lowest = energy / mass;
    load /= std::sqrt(mass);
  }
  spectrum_ = {0.8 * lowest, above_diagonal * stiffest};
  return *spectrum_;
}

const std::vector<InversePower::Term>& InversePower::terms(double fraction) const {
  std::vector<Term>& result = terms_[fraction];
  if (result.empty()) {
    const auto [lowest, highest] = spectrum();
    const RationalPower fit = fit_inverse_power(fraction, highest / lowest, apply_tolerance, 1e-16);
    if (fit.error > 1e3 * apply_tolerance) {
      throw ComputeError(
          "the mesh is too graded for a fractional -prior_exponent; use a whole one");
    }
    for (const auto [shift, weight] : fit.terms) {
      result.push_back({weight * std::pow(lowest, 1 - fraction), pencil().solver(shift * lowest)});
    }
  }
  return result;
}

Block InversePower::apply(double exponent, const BlockView& block) const {
  const auto whole = static_cast<int>(std::ceil(exponent)) - 1;
  const double fraction = exponent - whole;  // in (0, 1]
  Block result;
  if (fraction == 1) {
    result = unshifted().solve(block);
  } else {
    result.setZero(block.rows(), block.cols());
    for (const Term& term : terms(fraction)) result += term.weight * term.solver->solve(block);
  }
  for (int i = 0; i < whole; ++i) result = unshifted().solve(multiply(m_, result));
  return result;
}

std::optional<Variance> InversePower::diagonal(double exponent, double tolerance) const {
  if (!pencil().is_direct()) return std::nullopt;
  const auto [lowest, highest] = spectrum();
  unshifted_.reset();  // selected inversion needs the room
  // Rounding K + s M moves s by about a unit in the last place of K_ii / M_ii.
  const double rounding = 1e-15 + 1e-16 * highest / above_diagonal / lowest;
  RationalPower fit = fit_inverse_power(exponent, highest / lowest, tolerance, rounding);
  for (PartialFraction& term : fit.terms) {
    term = {term.shift * lowest, term.weight * std::pow(lowest, 1 - exponent)};
  }
  return Variance{pencil().inverse_diagonal(fit.terms), fit.error};
}

}  // namespace backcast
