#pragma once

#include <array>
#include <cstdint>

#include "backcast/linalg/matrix.hpp"
#include "backcast/petsc/comm.hpp"

namespace backcast {

/// What random numbers are for. Different purposes draw independently from one seed.
enum class Purpose : std::uint64_t { truth, noise, sample, sketch, chain };

/// Counter-based random numbers (Philox). A number depends on the seed, the purpose and its
/// index alone, so a draw is the same however the indices are shared among the ranks.
struct Random {
  std::uint64_t seed = 0;
  Purpose purpose = Purpose::sketch;

  /// Four independent numbers, uniform on the open interval (0, 1).
  [[nodiscard]] std::array<double, 4> uniforms(std::int64_t item, std::int64_t draw,
                                               std::int64_t part = 0) const;

  /// Four independent standard normal numbers.
  [[nodiscard]] std::array<double, 4> normals(std::int64_t item, std::int64_t draw,
                                              std::int64_t part = 0) const;

  /// Part of an endless table of standard normal numbers, with a row per item and a column
  /// per draw.
  [[nodiscard]] Block normal_block(Share items, Share draws) const;
};

}  // namespace backcast
