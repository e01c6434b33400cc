#include <algorithm>
#include <cmath>

#include "backcast/model/log_file.hpp"
#include "backcast/petsc/error.hpp"
#include "backcast/storage/text.hpp"

namespace backcast {
namespace {

constexpr double most_times = 2e7;

// The least power of ten that makes both whole numbers, or 0. Counting in that unit gives 0.06,
// the same double as a log has, where 0.02 + 2 * 0.02 does not.
double decimal_unit(double first, double step) {
  const auto whole = [](double value, double scale) {
    return std::round(value * scale) / scale == value;
  };
  double scale = 1;
  for (int digits = 0; digits <= 22 && (first + step) * scale < 1e15; ++digits, scale *= 10) {
    if (whole(first, scale) && whole(step, scale)) return scale;
  }
  return 0;
}

}  // namespace

std::vector<double> parse_times(const std::string& text, const std::string& option) {
  const auto invalid = [&](const std::string& problem) {
    return InputError("{} {}: {}", option, text, problem);
  };
  std::vector<double> times;
  for (const std::string_view item : split(text, ',')) {
    std::vector<double> numbers;
    for (const std::string_view word : split(item, ':')) {
      const std::optional<double> number = parse_number(word);
      if (!number) throw invalid(excerpt(word) + " is not a finite number; write FIRST:STEP:LAST");
      numbers.push_back(*number);
    }
    if (numbers.size() == 1) numbers = {numbers[0], 1, numbers[0]};
    if (numbers.size() != 3) throw invalid("write FIRST:STEP:LAST, or times separated by commas");
    const auto [first, step, last] = std::array{numbers[0], numbers[1], numbers[2]};
    if (first < 0) throw invalid("times cannot be negative; the initial state is at 0");
    if (step <= 0 || last < first) throw invalid("STEP must be positive, and LAST at least FIRST");

    const double slack = 1e-6 + 4 * std::numeric_limits<double>::epsilon() * last / step;
    const double steps = std::floor((last - first) / step + std::min(slack, 0.25));
    if (steps + static_cast<double>(times.size()) >= most_times) {
      throw invalid(fmt::format("that is {:.3g} times, and the limit is {:.0f}; take a longer step",
                                steps + 1, most_times));
    }
    const double scale = decimal_unit(first, step);
    for (int i = 0; i <= steps; ++i) {
      times.push_back(scale > 0 ? (std::round(first * scale) + i * std::round(step * scale)) / scale
                                : first + i * step);
    }
  }
  std::ranges::sort(times);
  times.erase(std::unique(times.begin(), times.end()), times.end());
  return times;
}

}  // namespace backcast
