#pragma once

#include <cstdlib>
#include <filesystem>
#include <string_view>

namespace backcast::fuzz {

/// Each fuzzer defines this. Any exception but an InputError is a finding.
void parse(std::string_view bytes);

/// A file with this content, in the working folder.
std::filesystem::path as_file(std::string_view bytes, const char* name);

inline void require(bool promise) {
  if (!promise) std::abort();
}

}  // namespace backcast::fuzz
