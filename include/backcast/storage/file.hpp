#pragma once

#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

// Plain files, with every failure turned into an error that names them. Nothing here communicates.
namespace backcast {

struct CloseFile {
  void operator()(std::FILE* file) const { std::fclose(file); }
};
using File = std::unique_ptr<std::FILE, CloseFile>;

/// Throws an InputError unless the path is a readable file with something in it.
File open_input(const std::filesystem::path& path);

/// The next bytes of a file: fewer than count only at its end.
std::string read_bytes(std::FILE* file, std::size_t count);

/// A file being written. Only close() proves that all of it reached the disk.
class OutputFile {
 public:
  explicit OutputFile(std::filesystem::path path);
  void write(std::string_view bytes);
  void close();

 private:
  std::filesystem::path path_;
  File file_;
};

void write_file(const std::filesystem::path& path, std::string_view content);

/// Extends a file, which may be new, and takes the disk space for the extension now.
void reserve_space(const std::filesystem::path& path, std::int64_t first, std::int64_t count);

/// Returns once a file that has been written is safe from a crash of the machine.
void flush_to_disk(const std::filesystem::path& path);

/// What one 64-bit word adds to a checksum. A sum of these can be taken in any order, by any
/// number of ranks, and yet notices a word that has changed or moved.
inline std::uint64_t checksum_term(std::uint64_t word, std::uint64_t position) {
  const std::uint64_t mixed =
      (word ^ (word >> 32)) * 0x9e3779b97f4a7c15U + (position + 1) * 0xd6e8feb86659fd93U;
  return (mixed ^ (mixed >> 29)) * 0xbf58476d1ce4e5b9U;
}

std::uint64_t checksum(std::string_view bytes);

}  // namespace backcast
