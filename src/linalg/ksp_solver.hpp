#pragma once

#include "backcast/linalg/solver.hpp"

namespace backcast {

enum class KspMethod { factor, multigrid };

/// Whether the options name a Krylov method, a preconditioner or a factorisation package.
/// Throws an InputError for a -ksp_rtol that is too loose.
bool user_chose_solver();

/// A solver through PETSc's KSP. The options override the method. Collective.
std::unique_ptr<Solver> make_ksp_solver(Mat matrix, Structure structure, KspMethod method);

}  // namespace backcast
