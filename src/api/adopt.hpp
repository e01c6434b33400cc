#pragma once

#include <string_view>

#include "backcast/backcast.hpp"

// From a caller's PETSc objects to backcast's own, with every check. Collective.
namespace backcast {

bool is_shell(Mat matrix);

/// Refuses a matrix that is not assembled, not finite or on other ranks. A shell has to multiply
/// by its transpose too.
void require_usable(MPI_Comm comm, Mat matrix, std::string_view name);

/// The same for one that has to be laid out like A, in its rows and in its columns. It is
/// returned as AIJ, unless it is a shell.
OwnedMat adopt_square(Mat a, Mat matrix, std::string_view name);

/// Refuses a vector that is not laid out like the rows of A.
void require_state(Mat a, Vec vector, std::string_view name);
Vector adopt_state(Mat a, Vec vector, std::string_view name);

/// To rounding, in each row.
bool is_symmetric(Mat matrix);

/// For a symmetric matrix. False also if it is too ill-conditioned to tell without a factor.
bool is_evidently_definite(Mat matrix);

/// Finds out the structure. It has no solvers of its own yet.
System adopt_system(const Experiment& experiment);

Observations adopt_observations(const Experiment& experiment, Index sensors);

std::unique_ptr<Prior> adopt_prior(const PowerCovariance& covariance, const System& system);
std::unique_ptr<Prior> adopt_prior(const FactoredCovariance& covariance, const System& system);

}  // namespace backcast
