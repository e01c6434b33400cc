#include <optional>
#include <string>

#include "backcast/petsc/comm.hpp"
#include "backcast/petsc/error.hpp"
#include "failure.hpp"

namespace {

struct CollectiveDestructor {
  ~CollectiveDestructor() { MPI_Barrier(MPI_COMM_WORLD); }
};

// Rank 0 goes on to a collective call that the others never make.
void fail_unevenly(const std::string& fault) {
  std::optional<CollectiveDestructor> solver;
  if (fault == "in_destructor") solver.emplace();
  if (backcast::rank_of(MPI_COMM_WORLD) > 0) throw backcast::ComputeError("a lone failure");
  backcast::sum_over(MPI_COMM_WORLD, 1);
}

}  // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  const int status = backcast::exit_status_of([&] { fail_unevenly(argv[1]); });
  MPI_Finalize();
  return status;
}
