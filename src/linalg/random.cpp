#include "backcast/linalg/random.hpp"

#include <Random123/philox.h>

#include <cmath>
#include <numbers>

namespace backcast {

std::array<double, 4> Random::uniforms(std::int64_t item, std::int64_t draw,
                                       std::int64_t part) const {
  const r123::Philox4x64::ctr_type counter{{static_cast<std::uint64_t>(item),
                                            static_cast<std::uint64_t>(draw),
                                            static_cast<std::uint64_t>(part), 0}};
  const auto bits = r123::Philox4x64()(counter, {{seed, static_cast<std::uint64_t>(purpose)}});
  std::array<double, 4> result{};
  for (int i = 0; i < 4; ++i) result[i] = (static_cast<double>(bits[i] >> 12) + 0.5) * 0x1p-52;
  return result;
}

std::array<double, 4> Random::normals(std::int64_t item, std::int64_t draw,
                                      std::int64_t part) const {
  std::array<double, 4> result = uniforms(item, draw, part);
  for (int i = 0; i < 4; i += 2) {  // Box-Muller
    const double radius = std::sqrt(-2 * std::log(result[i]));
    const double angle = 2 * std::numbers::pi * result[i + 1];
    result[i] = radius * std::cos(angle);
    result[i + 1] = radius * std::sin(angle);
  }
  return result;
}

Block Random::normal_block(Share items, Share draws) const {
  Block result(items.count, draws.count);
  for (Index i = 0; i < items.count; ++i) {
    std::array<double, 4> four{};
    for (Index j = 0; j < draws.count; ++j) {
      const std::int64_t draw = draws.first + j;
      if (j == 0 || draw % 4 == 0) four = normals(items.first + i, draw / 4);
      result(i, j) = four[draw % 4];
    }
  }
  return result;
}

}  // namespace backcast
