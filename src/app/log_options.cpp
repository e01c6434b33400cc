#include "log_options.hpp"

#include "backcast/model/noise_file.hpp"
#include "backcast/petsc/ledger.hpp"

namespace backcast {
namespace {

constexpr double most_readings = 2e8;  // each takes about 60 bytes on every rank

}  // namespace

ReadingOptions::ReadingOptions(Options& options, Need need) {
  options.let_override("-data", "-times");
  if (need != Need::data) options.let_override("-times", "-data");
  if (options.has("-data") || need == Need::data) {
    logs = options.inputs("-data");
    if (options.has("-start")) format_.start = options.text("-start");
    if (options.has("-time_unit")) format_.time_unit = options.choice("-time_unit");
    if (options.has("-date_order")) {
      format_.date_order =
          options.choice("-date_order") == "dmy" ? DateOrder::day_first : DateOrder::month_first;
    }
  }
  if (options.has("-times") || (logs.empty() && need == Need::times)) {
    times_ = parse_times(options.text("-times"));
  }
}

Readings ReadingOptions::read(MPI_Comm comm, const std::vector<std::string>& sensor_names,
                              Matching matching, std::size_t log) const {
  const Phase phase("input");
  if (!logs.empty()) {
    LogOptions format = format_;
    format.matching = matching;
    Readings readings = read_log(comm, logs[log], sensor_names, format);
    const auto close = [](double a, double b) { return std::abs(a - b) <= 1e-6 * b; };
    if (!times_.empty() && !std::ranges::equal(readings.times, times_, close)) {
      throw InputError("-times contradicts the times in {}; leave -times out", logs[log].string());
    }
    return readings;
  }
  if (static_cast<double>(times_.size()) * static_cast<double>(sensor_names.size()) >
      most_readings) {
    throw InputError(
        "-times gives {} times for {} sensors, and the limit is {:.0e} readings; use a longer step",
        times_.size(), sensor_names.size(), most_readings);
  }
  return Readings::plan(times_, std::ssize(sensor_names));
}

NoiseOptions::NoiseOptions(Options& options, Sign sign) {
  options.let_override("-noise_covariance", "-noise_std");
  if (options.has("-noise_covariance")) {
    covariance_ = options.input("-noise_covariance");
    if (options.has("-noise_std"))
      throw InputError("give -noise_std or -noise_covariance, not both");
  }
  if (options.has("-noise_std")) std_ = options.numbers("-noise_std", sign);
}

Noise NoiseOptions::build(MPI_Comm comm, const std::vector<std::string>& names,
                          const std::vector<std::optional<double>>& own) const {
  if (!covariance_.empty()) {
    if (std::ranges::any_of(own, [](const auto& value) { return value.has_value(); })) {
      throw InputError(
          "-noise_covariance holds the sensors' variances, so their file must have no std column");
    }
    return read_noise_covariance(comm, covariance_, names);
  }
  if (std_.size() > 1 && std_.size() != names.size()) {
    throw InputError("-noise_std has {} values for {} sensors; give one, or one for each",
                     std_.size(), names.size());
  }
  Noise noise{Vector(names.size())};
  for (std::size_t i = 0; i < names.size(); ++i) {
    const std::optional<double> stated = i < own.size() ? own[i] : std::nullopt;
    if (!stated && std_.empty()) {
      throw InputError("sensor {} has no noise level; give -noise_std, its standard deviation",
                       names[i]);
    }
    noise.std[static_cast<Index>(i)] = stated ? *stated : std_[std_.size() > 1 ? i : 0];
  }
  return noise;
}

}  // namespace backcast
