#pragma once

#include <mpi.h>

#include "backcast/linalg/matrix.hpp"
#include "options.hpp"

namespace backcast {

/// The posterior draws that -samples asks for; none without it.
Index read_sample_count(Options& options);

/// Refuses more states than can be held until they are written, if the option asks for so many
/// and each takes so many numbers on this rank. Collective.
void require_room_for_states(MPI_Comm comm, std::string_view option, Index states, Index numbers);

}  // namespace backcast
