#include "extra_states.hpp"

#include "backcast/linalg/memory.hpp"
#include "backcast/petsc/comm.hpp"

namespace backcast {

Index read_sample_count(Options& options) {
  return options.has("-samples") ? options.integer("-samples", 0, 100'000) : 0;
}

void require_room_for_states(MPI_Comm comm, std::string_view option, Index states, Index numbers) {
  const double bytes = sizeof(double) * static_cast<double>(states * max_over(comm, numbers));
  if (states == 0 || factor_budget(comm).stride(bytes, 0) > 0) return;
  throw InputError(
      "{}: {} states take {:.3g} GB on a rank, over half of the free memory; ask for fewer, or "
      "use more nodes",
      option, states, bytes / 1e9);
}

}  // namespace backcast
