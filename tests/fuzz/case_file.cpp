#include <array>

#include "app/arguments.hpp"
#include "harness.hpp"

void backcast::fuzz::parse(std::string_view bytes) {
  const std::array<std::string, 2> words = {
      "-options_file", as_file(bytes, bytes.starts_with('-') ? "case.txt" : "case.yaml")};
  for (const Setting& setting : parse_arguments(MPI_COMM_SELF, words).settings) {
    require(setting.name.starts_with('-'));
  }
}
