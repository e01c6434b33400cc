#pragma once

#include <string>
#include <vector>

#include "backcast/linalg/block.hpp"
#include "backcast/linalg/solver.hpp"

namespace backcast {

/// The dynamics E (x - rest)' = A (x - rest) and the outputs C x, distributed by rows.
struct System {
  OwnedMat a;
  OwnedMat e;  ///< never null: the identity if the model has none
  OwnedMat b;  ///< the inputs of a matrix model, or null
  Functionals sensors;
  std::vector<std::string> sensor_names;
  Vector rest;  ///< this rank's rows of the steady state; zero without sources or boundary values
  bool definite_e = false;     ///< E is symmetric positive definite
  bool symmetric = false;      ///< and A is symmetric too, so that the spectrum is real
  bool decaying = false;       ///< and known to be negative semidefinite
  ShiftedSolvers own_solvers;  ///< of s E - A, if the model brings them; A and E may then be shells

  [[nodiscard]] MPI_Comm comm() const { return comm_of(a); }

  /// What the sensors read in the steady state. Collective.
  [[nodiscard]] Vector at_rest() const {
    return sensors.offset + sensors.apply(comm(), Block(rest));
  }

  /// The same dynamics with other outputs.
  [[nodiscard]] System observed_by(Functionals others) const {
    return {OwnedMat::share(a), OwnedMat::share(e), OwnedMat::share(b), std::move(others), {}, rest,
            definite_e,         symmetric,          decaying,           own_solvers};
  }
};

}  // namespace backcast
