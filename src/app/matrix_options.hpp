#pragma once

#include <optional>

#include "backcast/model/log_file.hpp"
#include "backcast/model/matrix_system.hpp"
#include "backcast/model/prior_file.hpp"
#include "options.hpp"

// The options that describe files. Reading them is apart from reading the files, which comes
// after Run::start().
namespace backcast {

/// -system and -system_a, _c, _e and _b. Nothing if none is given.
std::optional<SystemFiles> system_files(Options& options);

/// -start, -date_order and -time_unit.
LogOptions log_options(Options& options, Matching matching);

/// A -prior_type of matrix, factor or ensemble, with its -prior_file.
struct PriorFile {
  std::string type;
  std::filesystem::path source;

  /// Nothing for another type.
  static std::optional<PriorFile> of(Options& options, const std::string& type);

  /// The mean is there for an ensemble alone. Collective.
  [[nodiscard]] std::pair<std::unique_ptr<Prior>, std::optional<Vector>> read(
      const FileRows& rows) const;
};

}  // namespace backcast
