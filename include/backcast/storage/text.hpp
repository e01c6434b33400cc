#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

// Names and numbers as people write them.
namespace backcast {

/// Without the spaces, of any kind, around it.
std::string_view trim(std::string_view text);

/// The trimmed pieces between the separators.
std::vector<std::string_view> split(std::string_view text, char separator);

/// The form in which names are compared: letter case, the Unicode form of accents, and spaces
/// against underscores make no difference.
std::string fold(std::string_view name);

/// A finite number, with a decimal point if any. Nothing for any other text.
std::optional<double> parse_number(std::string_view text);

/// Whether a cell says that there is no value: empty, NaN, NA and the like.
bool is_gap(std::string_view text);

/// Whether a spreadsheet would evaluate the text, once its leading apostrophes are gone.
bool looks_like_formula(std::string_view text);

/// Text from a file, in quotes, made short and printable for a message.
std::string excerpt(std::string_view text);

/// The first few names, for a message.
std::string listing(const std::vector<std::string>& names);

}  // namespace backcast
