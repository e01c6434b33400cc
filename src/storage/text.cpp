#include "backcast/storage/text.hpp"

#include <fmt/format.h>
#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <memory>

namespace backcast {

using namespace std::string_view_literals;

std::string_view trim(std::string_view text) {
  constexpr std::array spaces{" "sv, "\t"sv, "\r"sv, "\n"sv, "\0"sv, "\u00a0"sv, "\ufeff"sv};
  const auto plain = [](char c) { return c > ' ' && c < '\x7f'; };
  for (std::size_t before = 0; before != text.size();) {
    before = text.size();
    if (text.empty() || (plain(text.front()) && plain(text.back()))) break;
    for (const std::string_view space : spaces) {
      if (text.starts_with(space)) text.remove_prefix(space.size());
      if (text.ends_with(space)) text.remove_suffix(space.size());
    }
  }
  return text;
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> pieces;
  for (std::size_t at = 0; at <= text.size();) {
    const std::size_t end = std::min(text.find(separator, at), text.size());
    pieces.push_back(trim(text.substr(at, end - at)));
    at = end + 1;
  }
  return pieces;
}

std::string fold(std::string_view name) {
  const std::string bytes(trim(name));
  const std::unique_ptr<utf8proc_uint8_t, void (*)(void*)> normal(
      utf8proc_NFKC_Casefold(reinterpret_cast<const utf8proc_uint8_t*>(bytes.c_str())), std::free);
  std::string folded = normal ? reinterpret_cast<const char*>(normal.get()) : bytes;
  for (char& c : folded) {
    const auto byte = static_cast<unsigned char>(c);
    c = c == '_' || byte < ' ' ? ' ' : static_cast<char>(std::tolower(byte));
  }
  const auto both_spaces = [](char a, char b) { return a == ' ' && b == ' '; };
  folded.erase(std::unique(folded.begin(), folded.end(), both_spaces), folded.end());
  return folded;
}

std::optional<double> parse_number(std::string_view text) {
  double sign = 1;
  for (const std::string_view mark : {"+"sv, "\u2212"sv}) {
    if (!text.starts_with(mark)) continue;
    text.remove_prefix(mark.size());
    if (text.starts_with('-')) return std::nullopt;
    sign = mark == "+" ? 1 : -1;
    break;
  }
  double value = 0;
  const char* const end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, value);
  if (error != std::errc() || stop != end || !std::isfinite(value)) return std::nullopt;
  return sign * value;
}

bool is_gap(std::string_view text) {
  constexpr std::array words{""sv,     "nan"sv,  "-nan"sv, "na"sv, "n/a"sv, "#n/a"sv,
                             "<na>"sv, "null"sv, "none"sv, "-"sv,  "--"sv,  "---"sv};
  const auto same_letter = [](unsigned char a, char b) { return std::tolower(a) == b; };
  return std::ranges::any_of(
      words, [&](std::string_view word) { return std::ranges::equal(text, word, same_letter); });
}

bool looks_like_formula(std::string_view text) {
  const std::size_t first = text.find_first_not_of('\'');
  return first != std::string_view::npos && text.find_first_of("=+-@\t\r") == first;
}

std::string excerpt(std::string_view text) {
  constexpr std::size_t longest = 48;
  std::string shown;
  while (!text.empty() && shown.size() < longest) {
    utf8proc_int32_t code = 0;
    const auto length = utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()),
                                         std::ssize(text), &code);
    shown += length > 0 && code >= ' ' ? text.substr(0, length) : "?";
    text.remove_prefix(std::max<utf8proc_ssize_t>(length, 1));
  }
  return fmt::format("'{}{}'", shown, text.empty() ? "" : "...");
}

std::string listing(const std::vector<std::string>& names) {
  constexpr std::size_t most = 12;
  std::string text;
  for (std::size_t i = 0; i < std::min(names.size(), most); ++i) {
    text += (i > 0 ? ", " : "") + excerpt(names[i]);
  }
  return names.size() > most ? fmt::format("{} and {} more", text, names.size() - most) : text;
}

}  // namespace backcast
