#include "backcast/linalg/memory.hpp"

#include <malloc.h>
#include <sys/mman.h>

#include <cmath>

#include "backcast/petsc/comm.hpp"
#include "backcast/petsc/error.hpp"
#include "backcast/petsc/memory.hpp"

namespace backcast {

int FactorBudget::stride(double each, double extra) const {
  const double spare = node - node_ranks * each;
  if (each + extra > process || spare < extra) return 0;
  return static_cast<int>(std::ceil(node_ranks / std::floor(std::min(1e6, spare / (extra + 1)))));
}

FactorBudget factor_budget(MPI_Comm comm) {
  MPI_Comm node = MPI_COMM_NULL;
  MPI_Comm_split_type(comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
  const double resident = sum_over(node, resident_bytes());
  const auto reusable = static_cast<double>(mallinfo2().fordblks);  // freed, and kept by malloc
  const double node_reusable = sum_over(node, reusable);
  const int node_ranks = size_of(node);
  MPI_Comm_free(&node);
  const double free = free_on_node(resident, node_reusable);
  return {min_over(comm, free) / 2, min_over(comm, free_in_process() + reusable) / 2,
          max_over(comm, node_ranks)};
}

void prefer_huge_pages([[maybe_unused]] double* data, [[maybe_unused]] Index size) {
#ifdef MADV_HUGEPAGE
  constexpr std::size_t page = 2 << 20;
  void* start = data;
  std::size_t bytes = sizeof(double) * size;
  if (std::align(page, page, start, bytes)) madvise(start, bytes / page * page, MADV_HUGEPAGE);
#endif
}

constexpr Index large_buffer = 1 << 25;

Buffer::Buffer(Index size)
    : data_(static_cast<double*>(std::aligned_alloc(64, (size / 8 + 1) * 64))), size_(size) {
  if (!data_) {
    throw ComputeError("{:.2g} GB more are not to be had; state what there is with -memory",
                       8e-9 * static_cast<double>(size));
  }
  // A large factor seldom fits the holes that malloc keeps, which would then only raise the peak.
  if (size > large_buffer) malloc_trim(0);
  prefer_huge_pages(data(), size);
  std::fill_n(data(), size, 0.0);
}

}  // namespace backcast
