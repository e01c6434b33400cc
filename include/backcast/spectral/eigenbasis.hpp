#pragma once

#include <memory>

#include "backcast/linalg/basis.hpp"
#include "backcast/linalg/solver.hpp"

namespace backcast {

/// Eigenpairs with increasing values, and vectors that are orthonormal in M.
struct Eigenpairs {
  Vector values;
  Block vectors;
};

/// The lowest eigenpairs of K x = alpha M x, for positive semidefinite K and positive definite M,
/// computed as they are asked for. The basis always ends with a whole cluster of equal eigenvalues,
/// and its signs and its choice within each cluster do not depend on how it was computed.
/// Whatever is not a plain accessor is collective.
class Eigenbasis {
 public:
  /// Starts with no modes. The coordinates of this rank's unknowns have a column per dimension.
  Eigenbasis(Mat k, Mat m, Block coordinates);

  /// Goes on until there are at least so many modes, or all that exist. There may be more.
  void extend(Index count);

  /// Goes on until no eigenvalue below the bound is left out.
  void extend_to(double bound);

  /// Takes over the next modes from an earlier computation. False, with no change, if they are
  /// not orthonormal eigenpairs of this pencil.
  [[nodiscard]] bool adopt(Eigenpairs modes, double next_value, bool certified);

  [[nodiscard]] Index count() const { return values_.size(); }
  [[nodiscard]] Index unknowns() const { return unknowns_; }
  [[nodiscard]] const Vector& values() const { return values_; }
  [[nodiscard]] const Columns& vectors() const { return vectors_; }

  /// No eigenvalue outside the basis is below this. Infinite if there is none.
  [[nodiscard]] double next_value() const { return next_value_; }

  /// Whether the inertia of K - next_value() M proves that no mode is missing. Without a factor
  /// it cannot, and the ledger has a note that says so.
  [[nodiscard]] bool certified() const { return certified_; }

  /// The least number of modes, from `least` up, that splits no cluster.
  [[nodiscard]] Index whole_clusters(Index least) const;

  /// How many eigenvalues are below the bound: exact at the price of a factorisation, and by
  /// Weyl's law where there is no factor.
  [[nodiscard]] Index count_below(double bound) const;

  /// The sums of the first modes, weighted by each column.
  [[nodiscard]] Block combine(const Matrix& weights) const;

  /// The weights of all the modes in each column. Collective.
  [[nodiscard]] Matrix coefficients(const BlockView& fields) const;

 private:
  [[nodiscard]] const Pencil& pencil() const;
  [[nodiscard]] double guess_value(double modes) const;
  void add_slice(Index wanted);
  void add_by_slepc(Index wanted);
  [[nodiscard]] bool are_eigenpairs(const Eigenpairs& modes) const;
  void append(Eigenpairs modes, double next_value, bool certified);

  OwnedMat k_;
  OwnedMat m_;
  Block coordinates_;
  Index unknowns_;
  double volume_;
  mutable std::shared_ptr<const Pencil> pencil_;

  Vector values_;
  Columns vectors_;
  double next_value_ = 0;
  bool certified_ = true;
};

}  // namespace backcast
