#include "backcast/fem/sharing.hpp"

namespace backcast {

Homes::Homes(MPI_Comm comm, std::span<const std::int64_t> numbers, std::int64_t total)
    : size_(even_share(comm, total).count), copies_(numbers.size()) {
  const int ranks = size_of(comm);
  PetscSFNode* homes = nullptr;
  check(PetscMalloc1(copies_, &homes));
  Share share;
  int rank = 0;
  for (std::size_t i = 0; i < copies_; ++i) {
    if (numbers[i] < share.first || numbers[i] >= share.first + share.count) {
      rank = home_rank(numbers[i], total, ranks);
      share = even_share(total, rank, ranks);
    }
    homes[i].rank = rank;
    homes[i].index = static_cast<PetscInt>(numbers[i] - share.first);
  }
  check(PetscSFCreate(comm, links_.out()));
  check(PetscSFSetGraph(links_, static_cast<PetscInt>(size_), static_cast<PetscInt>(copies_),
                        nullptr, PETSC_OWN_POINTER, homes, PETSC_OWN_POINTER));
}

int home_rank(std::int64_t number, std::int64_t total, int ranks) {
  const std::int64_t each = total / ranks;
  const std::int64_t extra = total % ranks;
  const bool in_larger_share = number < extra * (each + 1);
  return static_cast<int>(in_larger_share ? number / (each + 1) : (number - extra) / each);
}

}  // namespace backcast
