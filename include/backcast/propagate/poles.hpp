#pragma once

#include <complex>
#include <memory>
#include <vector>

#include "backcast/linalg/solver.hpp"
#include "backcast/model/system.hpp"

namespace backcast {

OwnedMat negated(Mat matrix);

/// The matrices s E - A. Collective.
Pencil resolvent_pencil(const System& system);

/// A pole s in the right half plane, and the solver of s E - A. A complex one stands for the pair.
struct Pole {
  std::complex<double> shift;
  std::shared_ptr<const Solver> solver;

  [[nodiscard]] bool is_real() const { return shift.imag() == 0; }
};

/// Chooses the poles of a rational approximation greedily: the next one serves the part of the
/// spectrum that has been damped least. A factor is reused while it does nearly as well as a new
/// one would. Collective.
class Poles {
 public:
  /// A pole is reused if it damps its target by `reuse` or better. So many factors are held.
  Poles(const System& system, double reuse, std::size_t capacity = 8);

  /// The targets are mirror images -conj(lambda) of estimated eigenvalues.
  Pole next(const Eigen::VectorXcd& targets);

  [[nodiscard]] Index distinct() const { return distinct_; }

  /// A rate of the order of the system's fastest.
  [[nodiscard]] double fastest_rate() const { return fastest_rate_; }

 private:
  [[nodiscard]] Pole factor(std::complex<double> shift) const;

  MPI_Comm comm_;
  Pencil pencil_;
  double reuse_;
  std::size_t capacity_;
  double fastest_rate_;
  bool real_only_;
  std::vector<std::complex<double>> history_;
  std::vector<Pole> held_;  // the most recently used last
  Index distinct_ = 0;
};

}  // namespace backcast
