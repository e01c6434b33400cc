#pragma once

#include <mpi.h>

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "backcast/model/readings.hpp"
#include "backcast/storage/timestamp.hpp"

namespace backcast {

/// How a log's columns find their sensors.
enum class Matching {
  by_name,
  by_position,  ///< unless every column has a sensor's name
};

struct LogOptions {
  Matching matching = Matching::by_name;
  std::string start;  ///< the moment of the initial state, in the form of the log's times
  std::optional<DateOrder> date_order;  ///< needed only if the dates do not show it
  std::string time_unit;  ///< the model's: ms, s, min, h or d. If empty, nothing is converted
};

/// Reads a log with a column per sensor, or with a row per reading (time, sensor, value).
/// Whatever it leaves out goes into the ledger's notes. Collective.
Readings read_log(MPI_Comm comm, const std::filesystem::path& path,
                  const std::vector<std::string>& sensor_names, const LogOptions& options = {});

/// Writes a column per sensor, with empty cells where a sensor was not read. Collective.
void write_log(MPI_Comm comm, const std::filesystem::path& path, const Readings& readings,
               const std::vector<std::string>& sensor_names);

/// The times of FIRST:STEP:LAST, or of a comma-separated list of times and such ranges, distinct
/// and increasing. Errors name the option.
std::vector<double> parse_times(const std::string& text, const std::string& option = "-times");

}  // namespace backcast
