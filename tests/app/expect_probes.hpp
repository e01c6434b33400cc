#pragma once

#include "harness.hpp"

namespace backcast::test {

/// The same names, means and standard deviations, to the default tolerance.
inline void expect_probes(const Csv& actual, const Csv& expected) {
  ASSERT_EQ(actual.text("name"), expected.text("name"));
  const std::vector<double> std = expected.numbers("std");
  for (std::size_t i = 0; i < std.size(); ++i) {
    EXPECT_NEAR(actual.numbers("mean")[i], expected.numbers("mean")[i], 1e-3 * std[i]);
    EXPECT_NEAR(actual.numbers("std")[i], std[i], 1e-3 * std[i]);
  }
}

}  // namespace backcast::test
