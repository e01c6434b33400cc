#include "backcast/linalg/rational.hpp"

#include "support/support.hpp"

namespace backcast::test {

TEST(RationalPower, MeetsTheToleranceBetweenItsSamples) {
  for (const double exponent : {0.05, 0.5, 0.95, 1.0, 1.3, 2.0, 2.5, 3.0, 4.0, 5.5}) {
    const RationalPower fit = fit_inverse_power(exponent, 1e6, 1e-7, 1e-14);
    EXPECT_LT(fit.error, 1e-7) << exponent;
    for (double x = 1; x < 1e6; x *= 1.37) {
      long double sum = 0;
      for (const auto [shift, weight] : fit.terms)
        sum += weight / (static_cast<long double>(x) + shift);
      EXPECT_NEAR(sum, std::pow(x, -exponent),
                  2e-7 * std::max({std::pow(x, -exponent), 1 / (x * x), 1e-3 / x}))
          << exponent << " at " << x;
    }
  }
}

TEST(RationalPower, TakesASquareAsOneCentralDifference) {
  EXPECT_EQ(fit_inverse_power(2, 1e7, 1e-6, 1e-11).terms.size(), 2);
}

}  // namespace backcast::test
