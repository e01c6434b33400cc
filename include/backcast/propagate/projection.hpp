#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "backcast/linalg/basis.hpp"
#include "backcast/model/problem.hpp"
#include "backcast/propagate/dynamics.hpp"

namespace backcast {

/// The tall matrix columns * coefficients, which is never formed whole.
struct Span {
  Columns columns;
  Matrix coefficients;

  [[nodiscard]] Block combine(const Matrix& small) const;
  [[nodiscard]] Block formed() const { return columns.combine(coefficients); }
  [[nodiscard]] Matrix at(const Functionals& functionals) const;  ///< collective

  /// The same as a span, which every rank holds whole. Collective.
  [[nodiscard]] Span sampled(const Functionals& functionals) const;
};

/// A problem seen through the k coordinates u = V^T E (x - rest) on which the readings depend.
/// Under the prior, u = start + prior_root z and x = prior mean + lift z + a remainder that is
/// independent of z ~ N(0, I) and that no sensor sees.
struct Projection {
  Response response;
  Vector start;
  Matrix prior_root;
  Span lift;
  std::function<Block(const Matrix&)> adjoint;  ///< V times a small matrix; collective
  std::optional<Dynamics> dynamics;             ///< of u
  std::vector<double> steps;  ///< the times between which the response is interpolated, if it is

  bool converged = false;  ///< no larger projection could differ
  bool complete = false;   ///< and there is no remainder
  double unseen = 0;       ///< the whitened signal known to be missing, if it was measured

  [[nodiscard]] Index size() const { return start.size(); }

  /// Whether the response is that of the dynamics, exact in time.
  [[nodiscard]] bool is_exact_in_time() const { return steps.empty(); }

  /// For each reading, how far the state z takes it from its value at rest.
  [[nodiscard]] Vector predict(const Observations& observations, const Vector& z) const;
};

/// What a projection is needed for.
struct Demand {
  double tolerance = 1e-3;
  std::optional<Index> rank;  ///< only so many directions
  bool posterior = true;      ///< and not just a spectrum
  bool gramian = false;       ///< all times matter, and not just those of the readings
  bool dynamics = false;      ///< a reduced model will be made
};

/// A way to apply the forward map, as a sequence of ever better projections. Collective.
class Propagator {
 public:
  virtual ~Propagator() = default;

  /// Nothing once it is out of means.
  virtual std::optional<Projection> next() = 0;

  /// What to try if the sequence does not converge.
  [[nodiscard]] virtual std::string remedy() const = 0;
};

}  // namespace backcast
