#define ZLIB_CONST
#include <matio.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <optional>
#include <span>

#include "backcast/storage/file.hpp"
#include "matrix_formats.hpp"

// A MATLAB v5 file is a tree of elements, each a type, a size and its content. matio trusts the
// types, sizes and dimensions, and never reaches a compressed element's checksum, so it reads a
// damaged file as numbers.
namespace backcast {
namespace {

constexpr std::size_t tag_size = 8;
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

struct Element {
  std::uint32_t type;
  std::string_view content;

  [[nodiscard]] bool holds_words() const {
    return (type == MAT_T_INT32 || type == MAT_T_UINT32) && content.size() % 4 == 0;
  }
};

// Nothing if one of them overruns the bytes.
std::optional<std::vector<Element>> elements_of(std::string_view bytes, bool swapped) {
  std::vector<Element> elements;
  while (bytes.size() >= tag_size) {
    const std::uint32_t type = word_at(bytes, 0, swapped);
    const bool small = type >> 16 != 0;  // its size shares the first word, and its content the tag
    const std::size_t size = small ? type >> 16 : word_at(bytes, 4, swapped);
    if (size > (small ? 4 : bytes.size() - tag_size)) return std::nullopt;
    elements.push_back({type & 0xffff, bytes.substr(small ? 4 : tag_size, size)});
    bytes.remove_prefix(std::min(bytes.size(), tag_size + (small ? 0 : (size + 7) / 8 * 8)));
  }
  return elements;
}

bool array_is_sound(const Element& array, bool swapped, int depth);

// Whether the parts that follow an array's name are what its class and its count of members need.
bool body_is_sound(std::uint32_t kind, double members, std::span<const Element> body, bool swapped,
                   int depth) {
  if (kind == MAT_C_SPARSE) {
    return body.size() >= 3 && body[0].holds_words() && body[1].holds_words();
  }
  if (kind >= MAT_C_DOUBLE && kind <= MAT_C_UINT64) {
    if (body.empty()) return members == 0;
    const bool numeric = body[0].type <= MAT_T_UINT64;
    const std::size_t width = numeric ? Mat_SizeOf(static_cast<matio_types>(body[0].type)) : 0;
    return members * static_cast<double>(width) == static_cast<double>(body[0].content.size());
  }
  if (kind == MAT_C_CHAR) return members <= (body.empty() ? 0 : 1 + std::ssize(body[0].content));
  if (kind == MAT_C_STRUCT) {  // the length of each field's name, and the names
    if (body.size() < 2 || !body[0].holds_words() || body[0].content.size() != 4) return false;
    const std::size_t length = word_at(body[0].content, 0, swapped);
    const std::size_t names = body[1].content.size();
    if (length == 0 || names % length != 0) return names == 0;
    members *= static_cast<double>(names) / static_cast<double>(length);
    body = body.subspan(2);
  } else if (kind != MAT_C_CELL && kind != MAT_C_FUNCTION) {
    return true;  // matio does not look inside
  }
  return members == static_cast<double>(body.size()) &&
         std::ranges::all_of(body, [&](const Element& member) {
           return array_is_sound(member, swapped, depth + 1);
         });
}

// An array is its flags, its dimensions, its name and a body. An opaque one has two names instead.
bool array_is_sound(const Element& array, bool swapped, int depth) {
  if (array.type != MAT_T_MATRIX || depth > deepest_nesting) return false;
  if (array.content.empty()) return depth > 0;
  const std::optional<std::vector<Element>> parts = elements_of(array.content, swapped);
  if (!parts || parts->size() < 3) return false;
  const auto [flags, shape, name] = std::array{(*parts)[0], (*parts)[1], (*parts)[2]};
  if (!flags.holds_words() || flags.content.size() != 8 || name.type != MAT_T_INT8) return false;
  const std::uint32_t kind = word_at(flags.content, 0, swapped) & 0xff;
  if (kind == MAT_C_OPAQUE) {
    return shape.type == MAT_T_INT8 && shape.content.find('\0') == std::string_view::npos;
  }
  if (shape.type != MAT_T_INT32 || !shape.holds_words() || shape.content.size() < 8) return false;
  double members = 1;
  for (std::size_t at = 0; at < shape.content.size(); at += 4) {
    members *= word_at(shape.content, at, swapped);
  }
  return body_is_sound(kind, members, std::span(*parts).subspan(3), swapped, depth);
}

}  // namespace

bool is_sound_matlab_v5(const std::filesystem::path& path) {
  const File file = open_input(path);
  const bool swapped = read_bytes(file.get(), matlab_header_size).ends_with("MI");
  for (std::string tag; !(tag = read_bytes(file.get(), tag_size)).empty();) {
    if (tag.size() < tag_size) return false;
    const std::size_t size = word_at(tag, 4, swapped);
    if (std::ftell(file.get()) + size > file_size(path)) return false;
    const std::optional<std::string> content = word_at(tag, 0, swapped) == MAT_T_COMPRESSED
                                                   ? inflated(read_bytes(file.get(), size))
                                                   : tag + read_bytes(file.get(), size);
    const auto variable = content ? elements_of(*content, swapped) : std::nullopt;
    if (!variable || variable->empty() || !array_is_sound(variable->front(), swapped, 0))
      return false;
  }
  return true;
}

}  // namespace backcast
