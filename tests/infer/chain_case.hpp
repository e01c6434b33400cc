#pragma once

#include "backcast/infer/robust.hpp"
#include "backcast/model/factor_prior.hpp"
#include "support/oracle.hpp"

namespace backcast::test {

/// A row of masses that exchange heat and drift, with a smooth prior and sensors along it.
struct ChainCase {
  ChainCase(Index size, Index sensors)
      : system(make_system(dynamics(size), outputs(size, sensors))),
        factor(solve(-dynamics(size), Matrix::Identity(size, size))),
        prior(world(), my_rows(factor)) {}

  static Matrix dynamics(Index size) {
    Matrix a = -4.2 * Matrix::Identity(size, size);
    a.diagonal(1).setConstant(2.3);
    a.diagonal(-1).setConstant(1.7);
    return a;
  }

  static Matrix outputs(Index size, Index sensors) {
    Matrix c = Matrix::Zero(sensors, size);
    for (Index i = 0; i < sensors; ++i) c(i, (2 * i + 1) * size / (2 * sensors)) = 1;
    return c;
  }

  /// Evenly spaced times up to 2. With gaps, a quarter of the readings are missing.
  [[nodiscard]] Readings plan(Index times, bool gaps = false) const {
    Readings result{.starts = {0}};
    for (Index i = 1; i <= times; ++i) {
      result.times.push_back(2 * static_cast<double>(i) / static_cast<double>(times));
      for (int sensor = 0; sensor < system.sensors.count(); ++sensor) {
        if (!gaps || (i + sensor) % 4 != 0) result.sensor.push_back(sensor);
      }
      result.starts.push_back(result.count());
    }
    return result;
  }

  [[nodiscard]] Noise noise(double std) const {
    return {Vector::LinSpaced(system.sensors.count(), std, 2 * std)};
  }

  System system;
  Matrix factor;
  FactorPrior prior;
};

/// The observations with something added to each reading.
inline Observations disturbed(const Observations& observations, const Vector& errors, Noise noise) {
  Readings readings = observations.readings();
  for (Index i = 0; i < errors.size(); ++i) readings.values[i] += errors[i];
  return {std::move(readings), std::move(noise)};
}

/// The steps that a user of the library takes under Laplacian noise.
struct RobustRun {
  RobustRun(const Problem& problem, const Settings& settings, const GibbsSettings& sampling = {})
      : stand_in(gaussian_stand_in(problem.observations)),
        analysis(analyse(observed_by(problem, stand_in), settings)),
        posterior(robust_posterior(world(), analysis.solution, analysis.reduction,
                                   timeline_of(problem), settings.tolerance, sampling)) {}

  Observations stand_in;
  Analysis analysis;
  RobustPosterior posterior;
};

}  // namespace backcast::test
