#pragma once

#include <filesystem>
#include <string>

#include "backcast/fem/space.hpp"
#include "support/support.hpp"

namespace backcast::test {

inline std::filesystem::path data_file(const std::string& name) {
  return std::filesystem::path(BACKCAST_SOURCE_DIR) / "tests" / "data" / name;
}

/// Every node is an unknown.
inline Space free_space(Mesh mesh, int degree) {
  const std::vector<Components> nothing_fixed(mesh.tags().boundaries.count);
  return {std::move(mesh), degree, nothing_fixed};
}

/// One small box of each shape, with unequal sides.
inline std::vector<Box> boxes_of_every_shape() {
  return {{{5}, {2}},
          {{4, 3}, {2, 1.5}},
          {{4, 3}, {2, 1.5}, false},
          {{3, 2, 2}, {2, 1.5, 1}},
          {{3, 2, 2}, {2, 1.5, 1}, false}};
}

}  // namespace backcast::test
