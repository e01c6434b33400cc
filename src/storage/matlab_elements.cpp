#define ZLIB_CONST
#include <zlib.h>

#include <cstring>
#include <optional>

#include "backcast/storage/file.hpp"
#include "matrix_formats.hpp"

// A MATLAB v5 file is a tree of elements, each a type, a size and its content. matio trusts the
// sizes and never reaches a compressed element's checksum, so it reads a damaged file as numbers.
namespace backcast {
namespace {

constexpr std::size_t tag_size = 8;
constexpr std::uint32_t array_type = 14;
constexpr std::uint32_t compressed_type = 15;
constexpr int deepest_nesting = 64;

std::uint32_t word_at(std::string_view bytes, std::size_t at, bool swapped) {
  std::uint32_t word = 0;
  std::memcpy(&word, &bytes[at], sizeof word);
  return swapped ? __builtin_bswap32(word) : word;
}

// Nothing unless the stream is whole and its checksum is right.
std::optional<std::string> inflated(std::string_view packed) {
  z_stream stream{.next_in = reinterpret_cast<const Bytef*>(packed.data()),
                  .avail_in = static_cast<uInt>(packed.size())};
  const std::unique_ptr<z_stream, int (*)(z_stream*)> guard(&stream, inflateEnd);
  std::string bytes;
  int status = inflateInit(&stream);
  while (status == Z_OK) {
    stream.avail_out = 1 << 16;
    bytes.resize(stream.total_out + stream.avail_out);
    stream.next_out = reinterpret_cast<Bytef*>(&bytes[stream.total_out]);
    status = inflate(&stream, Z_NO_FLUSH);
  }
  bytes.resize(stream.total_out);
  return status == Z_STREAM_END ? std::optional(std::move(bytes)) : std::nullopt;
}

bool elements_fit(std::string_view bytes, bool swapped, int depth) {
  while (bytes.size() >= tag_size) {
    const std::uint32_t type = word_at(bytes, 0, swapped);
    const bool small = type >> 16 != 0;  // its size shares the first word, and its content the tag
    const std::size_t size = small ? 0 : word_at(bytes, 4, swapped);
    bytes.remove_prefix(tag_size);
    if (type >> 16 > 4 || size > bytes.size() || depth > deepest_nesting) return false;
    if (type == array_type && !elements_fit(bytes.substr(0, size), swapped, depth + 1)) return false;
    bytes.remove_prefix(std::min(bytes.size(), (size + 7) / 8 * 8));
  }
  return true;
}

}  // namespace

bool is_sound_matlab_v5(const std::filesystem::path& path) {
  const File file = open_input(path);
  const bool swapped = read_bytes(file.get(), matlab_header_size).ends_with("MI");
  for (std::string tag; !(tag = read_bytes(file.get(), tag_size)).empty();) {
    if (tag.size() < tag_size) return false;
    const std::size_t size = word_at(tag, 4, swapped);
    if (std::ftell(file.get()) + size > file_size(path)) return false;
    std::optional<std::string> content = read_bytes(file.get(), size);
    if (word_at(tag, 0, swapped) == compressed_type) content = inflated(*content);
    if (!content || !elements_fit(*content, swapped, 0)) return false;
  }
  return true;
}

}  // namespace backcast
