#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "backcast/model/log_file.hpp"
#include "backcast/model/site_file.hpp"
#include "options.hpp"

namespace backcast {

/// When the sensors are read: -data with -start, or -times.
class ReadingOptions {
 public:
  enum class Need { data, times, nothing };
  ReadingOptions(Options& options, Need need);

  /// The files of -data, of which there may be several.
  std::vector<std::filesystem::path> logs;

  /// The readings of one of the logs, or else the plan of -times. Collective.
  [[nodiscard]] Readings read(MPI_Comm comm, const std::vector<std::string>& sensor_names,
                              Matching matching, std::size_t log = 0) const;

 private:
  LogOptions format_;
  std::vector<double> times_;
};

/// The sensors' noise: -noise_std or -noise_covariance, and the std column of -sensors.
class NoiseOptions {
 public:
  explicit NoiseOptions(Options& options, Sign sign = Sign::positive);

  /// `own` has each sensor's own standard deviation, if it has one. Collective.
  [[nodiscard]] Noise build(MPI_Comm comm, const std::vector<std::string>& names,
                            const std::vector<std::optional<double>>& own) const;

 private:
  std::vector<double> std_;
  std::filesystem::path covariance_;
};

}  // namespace backcast
