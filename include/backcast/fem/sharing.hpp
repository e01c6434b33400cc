#pragma once

#include <petscsf.h>

#include <cstdint>
#include <span>
#include <vector>

#include "backcast/petsc/comm.hpp"
#include "backcast/petsc/handle.hpp"

// Communication between the ranks that share nodes. Everything here is collective.
namespace backcast {

/// Links each rank's copies of numbered items to their home: the rank in whose even share of the
/// numbers they lie.
class Homes {
 public:
  Homes(MPI_Comm comm, std::span<const std::int64_t> numbers, std::int64_t total);

  /// How many items are at home on this rank.
  [[nodiscard]] std::size_t size() const { return size_; }

  /// For each item at home here, the initial value combined with those of all its copies.
  template <class T>
  [[nodiscard]] std::vector<T> collect(const std::vector<T>& copies, MPI_Op operation,
                                       T initial) const {
    std::vector<T> home(size_, initial);
    check(PetscSFReduceBegin(links_, unit<T>(), copies.data(), home.data(), operation));
    check(PetscSFReduceEnd(links_, unit<T>(), copies.data(), home.data(), operation));
    return home;
  }

  /// For each copy here, the value at its home.
  template <class T>
  [[nodiscard]] std::vector<T> spread(const std::vector<T>& home) const {
    std::vector<T> copies(copies_);
    check(PetscSFBcastBegin(links_, unit<T>(), home.data(), copies.data(), MPI_REPLACE));
    check(PetscSFBcastEnd(links_, unit<T>(), home.data(), copies.data(), MPI_REPLACE));
    return copies;
  }

  /// Gives all copies of an item their combined value.
  template <class T>
  [[nodiscard]] std::vector<T> agree(const std::vector<T>& copies, MPI_Op operation,
                                     T initial) const {
    return spread(collect(copies, operation, initial));
  }

 private:
  // PETSc has fast kernels for its own two types.
  template <class T>
  static MPI_Datatype unit() {
    static_assert(std::is_same_v<T, double> || std::is_same_v<T, PetscInt>);
    return std::is_same_v<T, double> ? MPI_DOUBLE : MPIU_INT;
  }

  Owned<PetscSF, PetscSFDestroy> links_;
  std::size_t size_;
  std::size_t copies_;
};

/// The rank in whose even share of the total this number lies.
int home_rank(std::int64_t number, std::int64_t total, int ranks);

/// Sends outgoing[r] to rank r. In the result, [r] is what came from rank r.
template <class T>
std::vector<std::vector<T>> exchange(MPI_Comm comm, std::vector<std::vector<T>> outgoing) {
  static_assert(std::is_trivially_copyable_v<T>);
  const int ranks = size_of(comm);
  const int self = rank_of(comm);
  std::vector<std::vector<T>> incoming(ranks);
  incoming[self].swap(outgoing[self]);

  std::vector<int> counts(ranks);
  for (int r = 0; r < ranks; ++r) counts[r] = static_cast<int>(outgoing[r].size());
  MPI_Alltoall(MPI_IN_PLACE, 1, MPI_INT, counts.data(), 1, MPI_INT, comm);

  MPI_Comm channel = MPI_COMM_NULL;  // with a tag of its own, apart from the caller's messages
  int tag = 0;
  check(PetscCommDuplicate(comm, &channel, &tag));
  MPI_Datatype item = MPI_DATATYPE_NULL;
  MPI_Type_contiguous(sizeof(T), MPI_BYTE, &item);
  MPI_Type_commit(&item);
  std::vector<MPI_Request> requests;
  for (int r = 0; r < ranks; ++r) {
    if (counts[r] > 0) {
      incoming[r].resize(counts[r]);
      MPI_Irecv(incoming[r].data(), counts[r], item, r, tag, channel, &requests.emplace_back());
    }
    if (!outgoing[r].empty()) {
      MPI_Isend(outgoing[r].data(), static_cast<int>(outgoing[r].size()), item, r, tag, channel,
                &requests.emplace_back());
    }
  }
  MPI_Waitall(static_cast<int>(requests.size()), requests.data(), MPI_STATUSES_IGNORE);
  MPI_Type_free(&item);
  check(PetscCommDestroy(&channel));
  return incoming;
}

}  // namespace backcast
