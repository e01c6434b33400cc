#pragma once

#include <petscts.h>

#include <map>
#include <memory>
#include <vector>

#include "backcast/linalg/solver.hpp"
#include "backcast/model/system.hpp"
#include "backcast/propagate/dynamics.hpp"

namespace backcast {

/// Steps that double whenever the time does, so that a log of any length and spacing takes a few
/// factorisations. Readings between steps are interpolated.
class TimeGrid {
 public:
  /// The first `first` of time, and each doubling after it, take `per_doubling` steps, as long as
  /// those are shorter than `longest`.
  TimeGrid(double first, double last, Index per_doubling, double longest);
  explicit TimeGrid(std::vector<double> times);

  /// The weights of consecutive grid points for the value at one time.
  struct Stencil {
    Index first;
    Vector weights;
  };
  [[nodiscard]] Stencil stencil(double t) const;

  [[nodiscard]] const std::vector<double>& times() const { return times_; }
  [[nodiscard]] Index steps() const { return std::ssize(steps_); }
  [[nodiscard]] double step(Index i) const { return steps_[i]; }

 private:
  std::vector<double> times_ = {0};
  std::vector<double> steps_;
};

/// The outputs at each point of a grid: a row per sensor and a column per initial state.
using History = std::vector<Matrix>;

/// The history, interpolated.
Response response_of(const TimeGrid& grid, History history);

/// PETSc's TS on E x' = A x, for a block of states at a time. Collective.
class Stepper {
 public:
  /// Refuses a -ts_type whose steps are not a stable rational function of E^-1 A.
  explicit Stepper(const System& system);

  [[nodiscard]] History forward(const TimeGrid& grid, const BlockView& states);

  /// The exact transpose of forward() is E^T times this. Its steps are the same rational
  /// functions, of the transposed matrices and in reverse order.
  [[nodiscard]] Block adjoint(const TimeGrid& grid, const History& loads);

  /// Frees the factors that the last sweep did not use.
  void forget_unused_factors();

 private:
  class Sweep;
  struct Factor {
    std::unique_ptr<Solver> solver;
    bool used = false;
  };

  const Solver& solver(double shift);

  const System& system_;
  Pencil pencil_;
  double scheme_;  // tells the checkpoints of one scheme from those of another
  std::map<double, Factor> factors_;
  Block sensor_states_;  // E^-T C^T
};

}  // namespace backcast
