#pragma once

#include <mpi.h>

#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <vector>

#include "backcast/linalg/sparse.hpp"
#include "backcast/report/page.hpp"
#include "backcast/storage/output_folder.hpp"
#include "options.hpp"

namespace backcast {

class Checkpoint;

/// What a command works with. A command reads its options, calls start(), computes, writes its
/// results to output().stage(name), and describes them in `summary` and with say().
class Run {
 public:
  Run(MPI_Comm communicator, const Command& command, const Arguments& arguments);
  ~Run();
  Run(const Run&) = delete;
  Run& operator=(const Run&) = delete;

  MPI_Comm comm;
  Options options;

  /// The command's part of summary.json: `unknowns`, `rank`, `propagator`, `error_estimates` and
  /// whatever else it has to tell. Rank 0's is written. NaN and infinity become null.
  nlohmann::ordered_json summary;

  /// The command's part of report.html. Rank 0's is written.
  Page page;

  /// Ends the reading of options, before the heavy work: refuses any that has no effect, opens
  /// the output folder and its checkpoint, and refuses `results` that would overwrite an input.
  /// Collective.
  void start(std::vector<std::string> results = {});

  /// Available after start().
  OutputFolder& output() { return output_.value(); }

  /// Enters the number of the matrix's rows in the summary, and how evenly the ranks share them.
  /// Collective.
  void count_unknowns(Mat matrix);

  /// Adds a line to the closing summary on the console and, unless it is indented, to the page.
  template <class... Args>
  void say(fmt::format_string<Args...> format, Args&&... args) {
    lines_.push_back(fmt::format(format, std::forward<Args>(args)...));
  }

  /// Writes report.html and summary.json, publishes the results and prints the closing summary.
  /// Collective.
  void finish();

 private:
  void show_progress(const std::string& message);
  void complete_summary();
  void complete_page();

  std::string_view command_;
  std::optional<OutputFolder> output_;
  std::unique_ptr<Checkpoint> checkpoint_;
  std::vector<std::string> lines_;
  double started_;
  double last_progress_;
};

}  // namespace backcast
