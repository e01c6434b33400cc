#include "backcast/propagate/krylov.hpp"

#include "backcast/propagate/galerkin.hpp"
#include "backcast/propagate/poles.hpp"

namespace backcast {
namespace {

// A Krylov space makes more of each pole than its damping promises, so poles are reused freely.
constexpr double reuse = 0.96;
constexpr Index most_vectors = 8000;

class Krylov final : public Propagator {
 public:
  Krylov(const Problem& problem, const Demand& demand)
      : galerkin_(problem),
        poles_(problem.system, reuse),
        load_(problem.system.sensors.columns(0, problem.system.sensors.count())),
        symmetric_(problem.system.symmetric) {
    const Observations& observations = problem.observations;
    const double first = observations.first_time();
    if (!demand.gramian && first > 0) {
      slowest_ = 1 / observations.last_time();
      if (observations.readings().times.front() > 0) fastest_ = 1 / first;
    }
    const double rate = poles_.fastest_rate();
    double shift = first > 0 ? 1 / first : 1e-3 * rate;
    if (rate > 0) shift = std::clamp(shift, 1e-10 * rate, 10 * rate);
    targets_.setConstant(1, shift > 0 ? shift : 1);
  }

  std::optional<Projection> next() override {
    if (galerkin_.size() >= most_vectors) return std::nullopt;
    // Successive projections must differ by a turn of every pole for their gap to mean anything.
    const Index enough = galerkin_.size() + std::max<Index>(8, galerkin_.size() / 14);
    const Index turns = std::clamp<Index>(poles_.distinct(), 1, 4);
    for (Index turn = 0; load_.cols() > 0 && (turn < turns || galerkin_.size() < enough); ++turn) {
      step();
    }
    Projection projection = galerkin_.project();
    projection.converged = projection.converged || load_.cols() == 0;
    if (projection.size() > 0) aim_at(projection.dynamics->poles());
    return projection;
  }

  [[nodiscard]] std::string remedy() const override {
    return "loosen -tol, or try -propagator dense or ts";
  }

 private:
  void step() {
    const Pole pole = poles_.next(targets_);
    Block solution = pole.solver->solve_transpose(std::exchange(load_, {}));
    if (pole.is_real()) {
      load_ = galerkin_.extend(std::move(solution), symmetric_ && poles_.distinct() == 1);
      return;
    }
    const Index width = solution.cols() / 2;
    load_ = galerkin_.extend(solution.leftCols(width));
    Block later = galerkin_.extend(solution.rightCols(width));
    if (later.cols() >= load_.cols()) load_ = std::move(later);
  }

  // Modes that are gone by the first reading, or that stand still until the last, need no pole
  // of their own. A pole keeps its distance from an unstable mode.
  void aim_at(const Eigen::VectorXcd& eigenvalues) {
    targets_ = eigenvalues.unaryExpr([&](std::complex<double> lambda) -> std::complex<double> {
      const double decay = lambda.real() < 0 ? -lambda.real() : 2 * lambda.real();
      if (decay > 30 * fastest_) return fastest_;
      return {std::max(std::min(decay + slowest_, fastest_), 1e-13 * poles_.fastest_rate()),
              lambda.imag()};
    });
  }

  Galerkin galerkin_;
  Poles poles_;
  Block load_;  // the next right-hand sides
  bool symmetric_;
  double slowest_ = 0;
  double fastest_ = INFINITY;
  Eigen::VectorXcd targets_;
};

}  // namespace

std::unique_ptr<Propagator> krylov_propagator(const Problem& problem, const Demand& demand) {
  return std::make_unique<Krylov>(problem, demand);
}

}  // namespace backcast
