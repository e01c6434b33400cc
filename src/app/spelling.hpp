#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace backcast {

/// "did you mean X?" for the known words nearest to a mistyped one, if any is near.
std::optional<std::string> suggest(std::string_view word, std::span<const std::string_view> known);

}  // namespace backcast
