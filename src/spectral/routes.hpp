#pragma once

#include <optional>

#include "backcast/spectral/eigenbasis.hpp"

// The parts of Eigenbasis. Whatever takes a Mat is collective.
namespace backcast {

/// The eigenvalues between two bounds, whose number is known by inertia.
struct SpectrumSlice {
  double lower;
  double upper;
  Index count;
};

/// Every eigenpair of the slice, by block Lanczos on (K - shift M)^-1 M with the shift near the
/// middle. Throws a ComputeError if it cannot find as many as there are.
Eigenpairs solve_slice(const Pencil& pencil, Mat m, SpectrumSlice slice);

/// Whether the options choose one of SLEPc's solvers.
bool user_chose_eigensolver();

/// The lowest `count` or more eigenpairs that are orthogonal to the known vectors, by SLEPc, which
/// may miss some. K + shift M must be positive definite.
Eigenpairs solve_by_slepc(const Pencil& pencil, Mat k, Mat m, double shift, const BlockView& known,
                          Index count);

/// Where the cluster that holds this one of the increasing values ends.
Index cluster_end(const Vector& values, Index member);

/// Turns the vectors of each cluster so that they are the projections on it of the monomials in
/// graded order, made orthonormal in turn, with the negligible ones skipped.
Eigenpairs make_canonical(Eigenpairs modes, Mat m, const Block& coordinates);

/// The pairs in the order of their values.
Eigenpairs sorted(const Eigenpairs& pairs);

}  // namespace backcast
