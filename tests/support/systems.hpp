#pragma once

#include "backcast/model/heat_model.hpp"
#include "support/oracle.hpp"

// Small models that several layers' tests share.
namespace backcast::test {

inline std::vector<Site> sites_at(const std::vector<std::vector<double>>& points) {
  std::vector<Site> sites;
  for (const auto& point : points)
    sites.push_back({.name = fmt::format("s{}", sites.size() + 1), .position = point});
  return sites;
}

/// The unit square with three sensors.
inline HeatModel small_plate(std::int64_t cells,
                             const HeatPhysics& physics = {.diffusivity = 0.05}) {
  std::vector<Site> sites = sites_at({{0.31, 0.42}, {0.75, 0.25}, {0.6, 0.83}});
  return make_heat_model(box_mesh(world(), {{cells, cells}}), physics, sites);
}

/// Times that no grid holds.
inline std::vector<double> uneven_times(int count, double first, double last) {
  std::vector<double> times;
  for (int i = 0; i < count; ++i)
    times.push_back(std::lerp(first, last, std::pow(i / (count - 1.0), 1.7)));
  return times;
}

/// Three lightly damped oscillators beside so many decaying states (Penzl, 1999).
inline System oscillators(Index decaying) {
  const Index n = decaying + 6;
  Matrix a = Matrix::Zero(n, n);
  for (Index i = 0; i < 3; ++i)
    a.block(2 * i, 2 * i, 2, 2) =
        Eigen::Matrix2d{{-1, 100 * std::exp2(i)}, {-100 * std::exp2(i), -1}};
  a.diagonal().tail(decaying) = -Vector::LinSpaced(decaying, 1, static_cast<double>(decaying));
  Matrix c = Matrix::Ones(1, n);
  c.leftCols(6) *= 10;
  System system = make_system(a, c);
  system.b = to_sparse(c.transpose());
  return system;
}

}  // namespace backcast::test
