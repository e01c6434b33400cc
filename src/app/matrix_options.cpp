#include "matrix_options.hpp"

namespace backcast {

std::optional<SystemFiles> system_files(Options& options) {
  bool any = false;
  const auto file = [&](std::string_view name) {
    any = any || options.has(name);
    return options.has(name) ? options.input(name) : std::filesystem::path();
  };
  const SystemFiles files{file("-system"), file("-system_a"), file("-system_c"), file("-system_e"),
                          file("-system_b")};
  return any ? std::optional(files) : std::nullopt;
}

LogOptions log_options(Options& options, Matching matching) {
  LogOptions log{.matching = matching};
  if (options.has("-start")) log.start = options.text("-start");
  if (options.has("-time_unit")) log.time_unit = options.choice("-time_unit");
  if (options.has("-date_order")) {
    log.date_order =
        options.choice("-date_order") == "dmy" ? DateOrder::day_first : DateOrder::month_first;
  }
  return log;
}

std::optional<PriorFile> PriorFile::of(Options& options, const std::string& type) {
  if (type != "matrix" && type != "factor" && type != "ensemble") return std::nullopt;
  return PriorFile{type, options.input("-prior_file")};
}

std::pair<std::unique_ptr<Prior>, std::optional<Vector>> PriorFile::read(
    const FileRows& rows) const {
  if (type == "matrix") return {read_covariance_prior(rows, source), std::nullopt};
  if (type == "factor") return {read_factor_prior(rows, source), std::nullopt};
  Ensemble ensemble = read_ensemble(rows, source);
  return {std::move(ensemble.prior), std::move(ensemble.mean)};
}

}  // namespace backcast
