#include "backcast/propagate/exponential.hpp"

#include "backcast/linalg/dense.hpp"
#include "backcast/propagate/dynamics.hpp"

namespace backcast {
namespace {

constexpr Index most_terms = 36;
constexpr double window_ratio = 16;  // of the last time to the first that one basis serves
constexpr double shift_times_span = 10;
constexpr double rounding = 1e-13;
constexpr Index times_at_once = 8;
constexpr int most_windows = 20'000;

// Arnoldi's process for Z = s (s E - A)^-1 E, with a whole block as one vector. The inner product
// is E's if there is one, in which a dissipative system has stable projections.
class Arnoldi {
 public:
  Arnoldi(const System& system, Pole pole, bool transposed, const Block& start)
      : system_(system),
        pole_(std::move(pole)),
        transposed_(transposed),
        width_(start.cols()),
        basis_(start.size(), most_terms + 1),
        norm_(append(start)),
        exhausted_(norm_ == 0) {}

  [[nodiscard]] Index terms() const { return terms_; }
  [[nodiscard]] double norm() const { return norm_; }
  [[nodiscard]] bool exhausted() const { return exhausted_; }

  void step() {
    Block next = transposed_ ? pole_.solver->solve_transpose(load_) : pole_.solver->solve(load_);
    next *= pole_.shift.real();
    const Index first = system_.symmetric ? std::max<Index>(0, terms_ - 1) : 0;
    const auto against = basis_.middleCols(first, terms_ + 1 - first);
    for (int pass = 0; pass < (system_.symmetric ? 1 : 2); ++pass) {
      const Block weighted = system_.definite_e ? times_e(next) : next;
      Matrix overlap = Vector(against.transpose() * flat(weighted));
      sum_in_place(system_.comm(), overlap);
      Eigen::Map<Vector>(next.data(), next.size()).noalias() -= against * overlap.col(0);
      hessenberg_.col(terms_).segment(first, overlap.size()) += overlap;
    }
    ++terms_;
    const double length = append(next);
    hessenberg_(terms_, terms_ - 1) = length;
    exhausted_ = any_rank(system_.comm(), length <= rounding * hessenberg_.norm());
  }

  // The states after each span, a column each, in terms of the basis.
  [[nodiscard]] Matrix coefficients(std::span<const double> spans) const {
    Matrix result = Matrix::Zero(most_terms, std::ssize(spans));
    if (terms_ == 0) return result;
    const Matrix identity = Matrix::Identity(terms_, terms_);
    const Matrix inverse = solve(hessenberg_.topLeftCorner(terms_, terms_).transpose(), identity);
    const Response response =
        response_of({pole_.shift.real() * (identity - inverse), norm_ * identity.topRows(1)});
    for (Index i = 0; i < result.cols(); ++i)
      result.col(i).head(terms_) = response.at(spans[i]).transpose();
    return result;
  }

  void expand(const Matrix& coefficients, const Exponential::Visitor& visit) const {
    const Index used = std::max<Index>(terms_, 1);
    for (Index first = 0; first < coefficients.cols(); first += times_at_once) {
      const Index count = std::min(times_at_once, coefficients.cols() - first);
      const Matrix states =
          product(basis_.leftCols(used), coefficients.block(0, first, used, count));
      for (Index i = 0; i < count; ++i)
        visit(first + i, Eigen::Map<const Block>(states.col(i).data(), load_.rows(), width_));
    }
  }

 private:
  static Eigen::Map<const Vector> flat(const Block& block) { return {block.data(), block.size()}; }

  [[nodiscard]] Block times_e(const Block& block) const {
    return transposed_ && !system_.definite_e ? multiply_transpose(system_.e, block)
                                              : multiply(system_.e, block);
  }

  // Returns the norm that it divides by.
  double append(const Block& block) {
    load_ = times_e(block);
    const double length = std::sqrt(
        sum_over(system_.comm(), flat(block).dot(flat(system_.definite_e ? load_ : block))));
    if (!std::isfinite(length)) throw ComputeError("the state overflows before the last time");
    const double scale = length > 0 ? 1 / length : 0;
    basis_.col(terms_) = scale * flat(block);
    load_ *= scale;
    return length;
  }

  const System& system_;
  Pole pole_;
  bool transposed_;
  Index width_;
  Index terms_ = 0;
  Matrix basis_;
  Matrix hessenberg_ = Matrix::Zero(most_terms + 1, most_terms);
  Block load_;  // E times the newest vector
  double norm_;
  bool exhausted_;
};

// The coefficients for as many of the leading spans as settle.
Matrix settle(MPI_Comm comm, Arnoldi& arnoldi, std::span<const double> spans, double relative,
              const Vector& absolute) {
  for (Matrix before = Matrix::Constant(most_terms, std::ssize(spans), INFINITY);;) {
    for (int i = 0; i < 2 && !arnoldi.exhausted(); ++i) arnoldi.step();
    Matrix now = arnoldi.coefficients(spans);
    if (arnoldi.exhausted()) return now;
    // Two projections can agree on next to nothing before either has found the slow modes.
    const auto has_settled = [&](Index i) {
      const double size = now.col(i).norm();
      const double change = (now.col(i) - before.col(i)).norm();
      const double allowed = std::max({relative * size, absolute[i], rounding * arnoldi.norm()});
      return std::isfinite(size) && change <= allowed &&
             (change <= 0.1 * size || arnoldi.terms() >= most_terms / 2);
    };
    Index settled = 0;
    while (settled < now.cols() && has_settled(settled)) ++settled;
    settled = min_over(comm, settled);
    if (settled == now.cols() || arnoldi.terms() == most_terms) return now.leftCols(settled);
    before = std::move(now);
  }
}

}  // namespace

Exponential::Exponential(const System& system) : system_(system), poles_(system, 0.5) {}

// Beyond the spectrum, a pole would lose the digits of A in s E - A.
Pole Exponential::pole_for(double span) {
  const double rate = poles_.fastest_rate();
  const double shift = shift_times_span / span;
  return poles_.next(Eigen::VectorXcd::Constant(1, rate > 0 ? std::min(shift, 100 * rate) : shift));
}

Vector Exponential::march(Block states, std::span<const double> times, const Accuracy& accuracy,
                          bool transposed, const Visitor& visit) {
  const Index count = std::ssize(times);
  // An error is carried on to all later times.
  Vector absolute = Vector::Zero(count);
  for (Index i = 0; i < std::min(count, accuracy.absolute.size()); ++i)
    absolute[i] = accuracy.absolute.segment(i, count - i).minCoeff();

  Vector norms(count);
  double now = 0;
  double reach = INFINITY;  // oscillation and transport limit the span of a window
  for (Index next = 0, windows = 0; next < count; ++windows) {
    if (windows == most_windows) {
      throw ComputeError("the state oscillates too fast to be followed beyond time {:g}", now);
    }
    std::vector<double> spans;
    for (const double time : times.subspan(next)) {
      if (time > window_ratio * times[next] || time - now > reach) break;
      spans.push_back(time - now);
    }
    const bool on_the_way = spans.empty();
    if (on_the_way) spans.push_back((times[next] - now) / std::ceil((times[next] - now) / reach));

    const double typical = spans.back() * std::sqrt((now + spans.front()) / (now + spans.back()));
    Arnoldi arnoldi(system_, pole_for(typical), transposed, states);
    const Matrix reached =
        settle(system_.comm(), arnoldi, spans, accuracy.relative, absolute.tail(count - next));
    const Index done = reached.cols();
    if (done == 0) {
      reach = spans.back() / 3;
      continue;
    }
    arnoldi.expand(reached, [&](Index i, const BlockView& later) {
      if (i == done - 1) states = later;
      if (on_the_way) return;
      norms[next + i] = reached.col(i).norm();
      visit(next + i, later);
    });
    if (done < std::ssize(spans)) reach = spans[done];
    if (arnoldi.terms() <= most_terms / 2) reach *= 2;
    now = on_the_way ? now + spans[0] : times[next + done - 1];
    if (!on_the_way) next += done;
  }
  return norms;
}

Vector Exponential::forward(Block states, std::span<const double> times, const Accuracy& accuracy,
                            const Visitor& visit) {
  return march(std::move(states), times, accuracy, false, visit);
}

// F^T = E^T exp(t E^-T A^T) E^-T, and a shifted solve stands in for the one with E.
Block Exponential::rough_adjoint(const BlockView& duals, double time, double relative) {
  Block result;
  march(pole_for(time).solver->solve_transpose(duals), std::span(&time, 1), {relative}, true,
        [&](Index, const BlockView& states) { result = multiply_transpose(system_.e, states); });
  return result;
}

}  // namespace backcast
