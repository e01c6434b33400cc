#pragma once

#include <mpi.h>

#include <filesystem>
#include <string>
#include <vector>

#include "backcast/storage/file.hpp"

namespace backcast {

/// The folder of a run's results. They are written to a hidden staging place and take the place
/// of the earlier run's results only once all are complete. No other file is ever lost.
class OutputFolder {
 public:
  /// Creates the folder, proves that it can be written, and keeps other runs out of it. The
  /// inputs are all the files that the run reads. Collective.
  OutputFolder(MPI_Comm comm, std::filesystem::path folder,
               std::vector<std::filesystem::path> inputs = {});

  /// Discards whatever was not published, except checkpoints.
  ~OutputFolder();
  OutputFolder(const OutputFolder&) = delete;
  OutputFolder& operator=(const OutputFolder&) = delete;

  [[nodiscard]] const std::filesystem::path& path() const { return folder_; }

  /// Refuses results that would overwrite an input. Call it before the work. Collective.
  void expect(const std::vector<std::string>& names) const;

  /// Where to write the result of this name, which may have folders in it. Collective.
  [[nodiscard]] std::filesystem::path stage(const std::string& name) const;

  /// Where to keep a file that outlives a killed or failed run, until results are published.
  [[nodiscard]] std::filesystem::path checkpoint(const std::string& name) const;

  /// Removes the earlier results and moves the staged ones in, summary.json last. Collective.
  void publish();

 private:
  void open();
  void refuse_overwriting_input(const std::filesystem::path& name) const;

  MPI_Comm comm_;
  std::filesystem::path folder_;
  std::vector<std::filesystem::path> inputs_;
  File lock_;  // held by rank 0
  bool created_ = false;
};

}  // namespace backcast
