#pragma once

#include <mpi.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <type_traits>

// Typed forms of the MPI calls that the library uses everywhere. All but the first two are
// collective.
namespace backcast {

inline int rank_of(MPI_Comm comm) {
  int rank = 0;
  MPI_Comm_rank(comm, &rank);
  return rank;
}

inline int size_of(MPI_Comm comm) {
  int size = 0;
  MPI_Comm_size(comm, &size);
  return size;
}

template <class T>
MPI_Datatype mpi_type() {
  static_assert(std::is_same_v<T, double> || (std::is_integral_v<T> && std::is_signed_v<T>));
  static_assert(sizeof(T) == 4 || sizeof(T) == 8);
  if constexpr (std::is_same_v<T, double>) return MPI_DOUBLE;
  return sizeof(T) == 4 ? MPI_INT32_T : MPI_INT64_T;
}

template <class T>
T reduce_over(MPI_Comm comm, T value, MPI_Op operation) {
  MPI_Allreduce(MPI_IN_PLACE, &value, 1, mpi_type<T>(), operation, comm);
  return value;
}

template <class T>
T sum_over(MPI_Comm comm, T value) {
  return reduce_over(comm, value, MPI_SUM);
}

template <class T>
T max_over(MPI_Comm comm, T value) {
  return reduce_over(comm, value, MPI_MAX);
}

template <class T>
T min_over(MPI_Comm comm, T value) {
  return reduce_over(comm, value, MPI_MIN);
}

inline bool any_rank(MPI_Comm comm, bool condition) {
  return max_over(comm, static_cast<int>(condition)) != 0;
}

/// The sum of count over the lower ranks: where this rank's share starts.
inline std::int64_t offset_of(MPI_Comm comm, std::int64_t count) {
  std::int64_t end = 0;
  MPI_Scan(&count, &end, 1, MPI_INT64_T, MPI_SUM, comm);
  return end - count;
}

/// A contiguous share of a range of items.
struct Share {
  std::int64_t first = 0;
  std::int64_t count = 0;
};

/// The even split that PETSc also uses: the first total % parts shares get one more.
inline Share even_share(std::int64_t total, int part, int parts) {
  const std::int64_t extra = total % parts;
  return {total / parts * part + std::min<std::int64_t>(part, extra),
          total / parts + (part < extra ? 1 : 0)};
}

inline Share even_share(MPI_Comm comm, std::int64_t total) {
  return even_share(total, rank_of(comm), size_of(comm));
}

template <class T>
void broadcast(MPI_Comm comm, std::span<T> values, int root = 0) {
  constexpr std::size_t piece = 1 << 30;  // MPI counts in int
  const std::span<std::byte> bytes = std::as_writable_bytes(values);
  for (std::size_t at = 0; at < bytes.size(); at += piece) {
    MPI_Bcast(&bytes[at], static_cast<int>(std::min(piece, bytes.size() - at)), MPI_BYTE, root,
              comm);
  }
}

/// Broadcasts a string or a vector of plain values whose length only the root knows.
template <class Container>
void broadcast_resizing(MPI_Comm comm, Container& values, int root = 0) {
  auto size = values.size();
  broadcast(comm, std::span(&size, 1), root);
  values.resize(size);
  broadcast(comm, std::span(values.data(), static_cast<std::size_t>(size)), root);
}

}  // namespace backcast
