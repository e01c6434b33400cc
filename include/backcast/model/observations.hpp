#pragma once

#include <functional>
#include <map>
#include <span>
#include <vector>

#include "backcast/linalg/random.hpp"
#include "backcast/model/readings.hpp"

namespace backcast {

/// The readings together with their noise. Nothing here communicates.
class Observations {
 public:
  /// Sensors that are read at the same moment, and whose noise is whitened together.
  struct Pattern {
    std::vector<Index> sensors;
    Vector inverse_std;
    Matrix decorrelation;  ///< the inverse Cholesky factor of their correlation; empty for none

    /// From a row per sensor of the pattern to rows with independent noise of unit variance.
    [[nodiscard]] Matrix whiten(const Matrix& rows) const;
  };
  using GroupVisitor = std::function<void(const Pattern& pattern, std::span<const Index> readings)>;

  Observations(Readings readings, Noise noise);

  [[nodiscard]] const Readings& readings() const { return readings_; }
  [[nodiscard]] const Noise& noise() const { return noise_; }
  [[nodiscard]] bool has_data() const { return !readings_.values.empty(); }

  [[nodiscard]] Eigen::Map<const Vector> values() const {
    return {readings_.values.data(), std::ssize(readings_.values)};
  }

  /// The first time after 0, and the last. Both are 0 if there is none.
  [[nodiscard]] double first_time() const;
  [[nodiscard]] double last_time() const;

  [[nodiscard]] const Pattern& all_sensors() const;

  /// Visits the readings of one time, in groups whose noise is independent of the others'.
  void for_each_group(Index time, const GroupVisitor& visit) const;

  /// These take and return a row per reading.
  [[nodiscard]] Matrix whiten(const Matrix& rows) const;
  [[nodiscard]] Matrix weigh(const Matrix& rows) const;   ///< times the inverse noise covariance
  [[nodiscard]] Matrix colour(const Matrix& rows) const;  ///< the inverse of whiten

  /// A value per reading from a value per sensor.
  [[nodiscard]] Vector per_reading(const Vector& per_sensor) const;

  [[nodiscard]] Vector draw_noise(const Random& random) const;

 private:
  [[nodiscard]] const Pattern& pattern(const std::vector<Index>& sensors) const;
  [[nodiscard]] Matrix by_group(
      const Matrix& rows, const std::function<Matrix(const Pattern&, const Matrix&)>& map) const;

  Readings readings_;
  Noise noise_;
  std::vector<Pattern> singles_;
  mutable std::map<std::vector<Index>, Pattern> patterns_;
};

}  // namespace backcast
