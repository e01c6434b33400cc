#pragma once

#include <functional>

namespace backcast {

/// Runs work on all of MPI_COMM_WORLD and returns 0, 2 after an InputError, or 1 after any other
/// exception, whose message goes to standard error once. If only some ranks throw, it ends the
/// whole job within seconds instead of returning.
int exit_status_of(const std::function<void()>& work);

}  // namespace backcast
