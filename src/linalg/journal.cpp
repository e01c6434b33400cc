#include "journal.hpp"

#include <cstring>
#include <fstream>

#include "backcast/petsc/error.hpp"

// A record is a header and then, for each block, its shape and its entries.
namespace backcast {
namespace {

namespace fs = std::filesystem;

struct Header {
  std::uint64_t key;
  std::uint64_t stamp;
  std::int64_t bytes;  // of the rest of the record
};

struct Shape {
  std::int64_t rows;
  std::int64_t columns;

  [[nodiscard]] double bytes() const {
    return sizeof(Shape) +
           sizeof(double) * static_cast<double>(rows) * static_cast<double>(columns);
  }
};

template <class T>
bool get(std::istream& file, T* values, std::int64_t count = 1) {
  return file.read(reinterpret_cast<char*>(values), count * std::int64_t{sizeof(T)}).good();
}

template <class T>
void put(std::ostream& file, const T* values, std::int64_t count = 1) {
  file.write(reinterpret_cast<const char*>(values), count * std::int64_t{sizeof(T)});
}

}  // namespace

Journal::Journal(fs::path path) : path_(std::move(path)) {
  std::ifstream file(path_, std::ios::binary);
  if (!file) return;
  const auto size = static_cast<std::int64_t>(fs::file_size(path_));
  for (Header header{}; get(file.seekg(end_), &header);) {
    if (header.bytes <= 0 || header.bytes > size - file.tellg()) break;
    unread_[header.key] = end_;
    end_ = file.tellg() + header.bytes;
  }
  fs::resize_file(path_, end_);
}

std::optional<Journal::Record> Journal::take(std::uint64_t key) {
  const auto found = unread_.extract(key);
  if (!found) return std::nullopt;
  std::ifstream file(path_, std::ios::binary);
  Header header{};
  if (!get(file.seekg(found.mapped()), &header)) return std::nullopt;
  Record record{header.stamp};
  for (auto left = static_cast<double>(header.bytes); left > 0;) {
    Shape shape{};
    if (!get(file, &shape) || shape.rows < 0 || shape.columns < 0 || shape.bytes() > left) {
      return std::nullopt;
    }
    Block& block = record.blocks.emplace_back(shape.rows, shape.columns);
    if (!get(file, block.data(), block.size())) return std::nullopt;
    left -= shape.bytes();
  }
  return record;
}

void Journal::append(std::uint64_t key, std::uint64_t stamp, std::span<Block* const> blocks) {
  Header header{key, stamp, 0};
  for (const Block* block : blocks) {
    header.bytes += static_cast<std::int64_t>(Shape{block->rows(), block->cols()}.bytes());
  }
  std::ofstream file(path_, std::ios::binary | std::ios::app);
  put(file, &header);
  for (const Block* block : blocks) {
    const Shape shape{block->rows(), block->cols()};
    put(file, &shape);
    put(file, block->data(), block->size());
  }
  file.close();
  if (!file) throw ComputeError("cannot write {}: {}", path_.string(), std::strerror(errno));
  end_ += std::int64_t{sizeof header} + header.bytes;
}

void Journal::discard() {
  std::error_code ignored;
  fs::remove(path_, ignored);
  unread_.clear();
  end_ = 0;
}

}  // namespace backcast
