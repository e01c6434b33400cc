#pragma once

#include <functional>
#include <span>

#include "backcast/propagate/poles.hpp"

namespace backcast {

/// The flow F(t) = exp(t E^-1 A) on blocks of states, as a polynomial in (s E - A)^-1 E that
/// Arnoldi's process fits to each block (van den Eshof and Hochbruck, SIAM J. Sci. Comput. 27,
/// 2006). One polynomial basis serves many times, and a few factors serve all. Collective.
class Exponential {
 public:
  explicit Exponential(const System& system);

  /// The error allowed at a time is the larger of the two. Norms are over the whole block.
  struct Accuracy {
    double relative = 0;
    Vector absolute;  ///< for each time, or empty
  };
  using Visitor = std::function<void(Index time, const BlockView& states)>;

  /// Visits F(t) states at each of the times, which are positive and increasing, and returns
  /// their norms.
  Vector forward(Block states, std::span<const double> times, const Accuracy& accuracy,
                 const Visitor& visit);

  /// F(t)^T duals, smoothed a little further: enough to choose functionals by.
  Block rough_adjoint(const BlockView& duals, double time, double relative);

 private:
  [[nodiscard]] Pole pole_for(double span);
  Vector march(Block states, std::span<const double> times, const Accuracy& accuracy,
               bool transposed, const Visitor& visit);

  const System& system_;
  Poles poles_;
};

}  // namespace backcast
