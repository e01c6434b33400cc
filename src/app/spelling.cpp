#include "spelling.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <vector>

namespace backcast {
namespace {

// The fewest insertions, deletions, replacements and swaps of neighbours that turn a into b.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector d(a.size() + 1, std::vector<std::size_t>(b.size() + 1));
  for (std::size_t i = 0; i <= a.size(); ++i) {
    for (std::size_t j = 0; j <= b.size(); ++j) {
      if (i == 0 || j == 0) {
        d[i][j] = i + j;
        continue;
      }
      d[i][j] = std::min(
          {d[i - 1][j] + 1, d[i][j - 1] + 1, d[i - 1][j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        d[i][j] = std::min(d[i][j], d[i - 2][j - 2] + 1);
      }
    }
  }
  return d.back().back();
}

}  // namespace

std::optional<std::string> suggest(std::string_view word, std::span<const std::string_view> known) {
  const std::size_t farthest = std::clamp<std::size_t>(word.size() / 3, 1, 3);
  std::vector<std::string_view> nearest;
  const auto keep = [&](const auto& is_near) {
    if (nearest.empty()) std::ranges::copy_if(known, std::back_inserter(nearest), is_near);
  };
  const auto within = [&](std::size_t edits) {
    return [=](std::string_view other) { return edit_distance(word, other) <= edits; };
  };
  keep(within(1));
  keep([&](std::string_view other) {
    return word.size() > 3 && (other.starts_with(word) || word.starts_with(other));
  });
  for (std::size_t edits = 2; edits <= farthest; ++edits) keep(within(edits));
  if (nearest.empty()) return std::nullopt;
  return fmt::format("did you mean {}?", fmt::join(nearest, " or "));
}

}  // namespace backcast
