#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "backcast/infer/analysis.hpp"

// backcast for a PETSc code that has its own matrices. Every call is collective on the
// communicator of A, and reports a failure by throwing an InputError or a ComputeError on all its
// ranks. Nothing here starts MPI, aborts or prints. docs/library.md has an example.
namespace backcast {

/// The covariance scale^2 (M^-1 K)^-exponent M^-1, for assembled positive definite K and M. On a
/// mesh, the exponent has to exceed half the dimension.
struct PowerCovariance {
  double scale = 0;
  double exponent = 2;
  Mat k = nullptr;  ///< by default -A
  Mat m = nullptr;  ///< by default E
};

/// The covariance L L^T.
struct FactoredCovariance {
  Mat factor = nullptr;    ///< L, with any number of columns: dense, sparse or a shell
  Vec variance = nullptr;  ///< diag(L L^T), without which a shell's is sampled
};

/// The state obeys E x' = A x, and C x is read at some times. What is not a Mat or a Vec is the
/// same on every rank.
struct Experiment {
  Mat a = nullptr;
  Mat e = nullptr;  ///< by default the identity
  Mat c = nullptr;  ///< a row per sensor

  std::vector<double> times;      ///< increasing, from the initial state at 0
  std::vector<double> data;       ///< all the sensors at one time after another; NaN for a gap
  std::vector<double> noise_std;  ///< one value, or one per sensor

  std::variant<PowerCovariance, FactoredCovariance> prior;
  Vec prior_mean = nullptr;  ///< by default zero

  /// Gives a new KSP the operator shift E - A, for a real shift > 0, and a way to solve with it.
  /// It is needed if A or E is a shell, and otherwise replaces backcast's choice of solver.
  std::function<PetscErrorCode(KSP solver, double shift)> set_up_solver;

  /// For the PETSc and SLEPc objects that backcast makes, which do not see the caller's options.
  std::string options;
};

/// The posterior of the initial state. It holds references to the matrices, which must not change
/// while it lives, and it has to go before PETSc is finalised. Results are written to vectors
/// that are laid out like the rows of A.
class Inference {
 public:
  explicit Inference(const Experiment& experiment, const Settings& settings = {});
  Inference(Inference&&) noexcept;
  Inference& operator=(Inference&&) noexcept;
  ~Inference();

  void mean(Vec result) const;

  /// Returns its estimated relative error.
  double standard_deviation(Vec result) const;

  /// Draws that depend on the seed and their position alone, not on the number of ranks.
  void sample(std::span<const Vec> results, std::uint64_t seed = 0) const;

  /// The mean and the standard deviation at a later time. Returns their estimated error.
  double forecast(double time, Vec mean, Vec standard_deviation) const;

  // These do not communicate.

  /// The ratio of signal to noise along each direction that was kept, decreasing.
  [[nodiscard]] std::vector<double> spectrum() const;
  [[nodiscard]] Errors errors() const;

  /// What the caller should know about the results so far.
  [[nodiscard]] const std::vector<std::string>& notes() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace backcast
