#pragma once

#include <mpi.h>

#include <concepts>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "backcast/storage/file.hpp"

namespace backcast {

/// Streams a comma-separated table. Nothing here communicates.
class TableWriter {
 public:
  TableWriter(const std::filesystem::path& path, const std::vector<std::string>& header);

  /// The shortest text that reads back exactly. NaN leaves the cell empty.
  void cell(double number);
  void cell(std::optional<double> number);
  void cell(std::integral auto number) { append(std::to_string(number)); }

  /// Text that a spreadsheet would run as a formula gets a leading apostrophe, which TableReader
  /// removes again.
  void cell(std::string_view text);

  void end_row();

  void row(const auto&... cells) {
    (cell(cells), ...);
    end_row();
  }

  void close();

 private:
  void append(std::string_view text);

  OutputFile file_;
  std::string line_;
};

/// Has rank 0 write a table whose rows come from fill. Collective.
void write_table(MPI_Comm comm, const std::filesystem::path& path,
                 const std::vector<std::string>& header,
                 const std::function<void(TableWriter&)>& fill);

}  // namespace backcast
