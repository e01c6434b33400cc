#pragma once

#include <mpi.h>

#include <filesystem>
#include <span>
#include <string>
#include <vector>

namespace backcast {

/// An option as the user wrote it.
struct Setting {
  std::string name;            ///< in lower case, with one dash
  std::string value;           ///< empty for a bare switch
  std::filesystem::path file;  ///< the case file that gave it; empty for the command line
  int line = 0;

  /// "case.yaml:3: ", or nothing for the command line: the start of a message about it.
  std::string place() const;
};

/// The command line, with each case file's settings in the place of its -options_file.
struct Arguments {
  std::string command;
  std::vector<Setting> settings;  ///< a later one overrides an earlier one
  std::vector<std::filesystem::path> case_files;

  /// The setting in force, or null.
  const Setting* find(std::string_view name) const;
};

/// Rank 0 reads the case files for all. PETSc need not be initialised. Collective.
Arguments parse_arguments(MPI_Comm comm, std::span<const std::string> words);

}  // namespace backcast
