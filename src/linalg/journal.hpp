#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "backcast/linalg/matrix.hpp"

namespace backcast {

/// One rank's file of saved stages, which only grows. Nothing here communicates.
class Journal {
 public:
  struct Record {
    std::uint64_t stamp;  ///< the writer's check on the blocks
    std::vector<Block> blocks;
  };

  /// Finds the records of the file, if there is one, up to the first that is not whole.
  explicit Journal(std::filesystem::path path);

  [[nodiscard]] bool has_unread() const { return !unread_.empty(); }
  [[nodiscard]] std::int64_t bytes() const { return end_; }

  /// The last record that an earlier run wrote under this key. Each is given out once.
  std::optional<Record> take(std::uint64_t key);

  /// Throws a ComputeError if the file cannot be written.
  void append(std::uint64_t key, std::uint64_t stamp, std::span<Block* const> blocks);

  void discard();

 private:
  std::filesystem::path path_;
  std::map<std::uint64_t, std::int64_t> unread_;  // where each record starts
  std::int64_t end_ = 0;
};

}  // namespace backcast
