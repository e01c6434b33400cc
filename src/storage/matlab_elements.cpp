#define ZLIB_CONST
#include <matio.h>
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

// An array begins with its flags and its dimensions. matio allocates for all the members that a
// cell array or a struct claims, even when it only lists the variables.
bool members_fit(std::string_view array, bool swapped) {
  constexpr std::size_t dimensions = 3 * tag_size;
  if (array.size() < dimensions) return true;
  const std::uint32_t kind = word_at(array, tag_size, swapped) & 0xff;
  const bool holds_values = kind >= MAT_C_CHAR && kind <= MAT_C_UINT64;
  if (holds_values || kind == MAT_C_OPAQUE) return true;
  const std::size_t end = dimensions + word_at(array, dimensions - 4, swapped);
  double members = 1;
  for (std::size_t at = dimensions; at + 4 <= std::min(end, array.size()); at += 4) {
    members *= word_at(array, at, swapped);
  }
  return members <= static_cast<double>(array.size());
}

bool elements_fit(std::string_view bytes, bool swapped, int depth) {
  while (bytes.size() >= tag_size) {
    const std::uint32_t type = word_at(bytes, 0, swapped);
    const bool small = type >> 16 != 0;  // its size shares the first word, and its content the tag
    const std::size_t size = small ? 0 : word_at(bytes, 4, swapped);
    bytes.remove_prefix(tag_size);
    if (type >> 16 > 4 || size > bytes.size() || depth > deepest_nesting) return false;
    const std::string_view content = bytes.substr(0, size);
    if (type == array_type &&
        !(members_fit(content, swapped) && elements_fit(content, swapped, depth + 1)))
      return false;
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
    const std::optional<std::string> content = word_at(tag, 0, swapped) == compressed_type
                                                   ? inflated(read_bytes(file.get(), size))
                                                   : tag + read_bytes(file.get(), size);
    if (!content || !elements_fit(*content, swapped, 0)) return false;
  }
  return true;
}

}  // namespace backcast
