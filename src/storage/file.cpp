#include "backcast/storage/file.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "backcast/petsc/error.hpp"

namespace backcast {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void fail_to_write(const fs::path& path) {
  throw ComputeError("cannot write {}: {}", path.string(), std::strerror(errno));
}

}  // namespace

File open_input(const fs::path& path) {
  std::error_code unknown;
  const fs::file_status status = fs::status(path, unknown);
  if (fs::exists(status) && !fs::is_regular_file(status)) {
    throw InputError("{} is {}; give the path of a file", path.string(),
                     fs::is_directory(status) ? "a folder" : "a pipe or a device");
  }
  File file(std::fopen(path.c_str(), "rb"));
  if (!file) {
    throw InputError("cannot read {}: {}; check the path", path.string(), std::strerror(errno));
  }
  if (fs::file_size(path) == 0)
    throw InputError("{} is empty; check the path, or write the file again", path.string());
  return file;
}

std::string read_bytes(std::FILE* file, std::size_t count) {
  std::string bytes(count, '\0');
  bytes.resize(std::fread(bytes.data(), 1, count, file));
  if (std::ferror(file) != 0) throw ComputeError("reading failed: {}", std::strerror(errno));
  return bytes;
}

OutputFile::OutputFile(fs::path path)
    : path_(std::move(path)), file_(std::fopen(path_.c_str(), "wb")) {
  if (!file_) fail_to_write(path_);
}

void OutputFile::write(std::string_view bytes) {
  if (bytes.empty()) return;
  if (std::fwrite(bytes.data(), bytes.size(), 1, file_.get()) != 1) fail_to_write(path_);
}

void OutputFile::close() {
  if (std::fclose(file_.release()) != 0) fail_to_write(path_);
}

void write_file(const fs::path& path, std::string_view content) {
  OutputFile file(path);
  file.write(content);
  file.close();
}

void reserve_space(const fs::path& path, std::int64_t first, std::int64_t count) {
  const File file(std::fopen(path.c_str(), fs::exists(path) ? "r+b" : "w+b"));
  if (file) errno = posix_fallocate(fileno(file.get()), first, count);
  if (errno != 0) fail_to_write(path);
}

void flush_to_disk(const fs::path& path) {
  const File file(std::fopen(path.c_str(), "rb"));
  if (!file || fsync(fileno(file.get())) != 0) fail_to_write(path);
}

std::uint64_t checksum(std::string_view bytes) {
  std::uint64_t sum = bytes.size();
  for (std::size_t at = 0; at < bytes.size(); at += sizeof sum) {
    std::uint64_t word = 0;
    std::memcpy(&word, &bytes[at], std::min(sizeof word, bytes.size() - at));
    sum += checksum_term(word, at);
  }
  return sum;
}

}  // namespace backcast
