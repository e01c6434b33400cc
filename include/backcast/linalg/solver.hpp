#pragma once

#include <complex>
#include <functional>
#include <memory>
#include <span>

#include "backcast/linalg/matrix.hpp"
#include "backcast/petsc/handle.hpp"

namespace backcast {

enum class Structure { positive_definite, general };

/// Solves with one sparse matrix, for many right-hand sides at a time. Every call is collective,
/// is entered in the ledger, and throws a ComputeError rather than return an unconverged answer.
class Solver {
 public:
  virtual ~Solver() = default;
  [[nodiscard]] virtual Block solve(const BlockView& rhs) const = 0;
  [[nodiscard]] virtual Block solve_transpose(const BlockView& rhs) const = 0;
};

/// Thrown for a matrix that is singular, or that was declared positive definite and is not.
class SingularMatrix : public ComputeError {
 public:
  using ComputeError::ComputeError;
};

/// Chooses the method by structure, size and memory, unless -ksp_type or -pc_type do.
std::unique_ptr<Solver> make_solver(Mat matrix, Structure structure);

/// One term, weight / (x + shift), of a rational function.
struct PartialFraction {
  double shift;
  double weight;
};

struct IndefiniteSolver {
  std::unique_ptr<Solver> solver;
  Index negative = 0;  ///< how many eigenvalues of the matrix are
};

/// Makes the solver of K + s M for a real shift s.
using ShiftedSolvers = std::function<std::unique_ptr<Solver>(double shift)>;

/// The matrices K + s M. Their solvers share one symbolic analysis and may outlive the pencil.
class Pencil {
 public:
  /// The structure is that of K + s M for every real shift that will be asked for.
  Pencil(Mat k, Mat m, Structure structure);

  /// With someone else's solvers. It has no complex ones, and is not direct.
  explicit Pencil(ShiftedSolvers given);
  ~Pencil();

  [[nodiscard]] std::unique_ptr<Solver> solver(double shift) const;

  /// For a complex shift. Right-hand sides are real, and a solution has twice their columns:
  /// the real parts, then the imaginary parts.
  [[nodiscard]] std::unique_ptr<Solver> complex_solver(std::complex<double> shift) const;

  /// For a shift that makes a positive definite pencil indefinite. Needs is_direct(). There is no
  /// pivoting: a SingularMatrix may also mean an unstable pivot, which a nearby shift avoids.
  [[nodiscard]] IndefiniteSolver indefinite_solver(double shift) const;

  /// Whether the solvers hold a factor, so that inverse_diagonal() can be had.
  [[nodiscard]] bool is_direct() const;

  /// This rank's rows of sum_j weight_j diag (K + shift_j M)^-1, by selected inversion.
  /// Needs a positive definite structure and is_direct().
  [[nodiscard]] Vector inverse_diagonal(std::span<const PartialFraction> terms) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
  ShiftedSolvers given_;
};

}  // namespace backcast
