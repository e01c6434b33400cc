#include "backcast/infer/mode_posterior.hpp"

#include <boost/math/quadrature/gauss.hpp>
#include <boost/math/tools/minima.hpp>
#include <fstream>
#include <numbers>

#include "support/support.hpp"

namespace backcast::test {
namespace {

struct Case {
  ModeLaw law;
  double y;

  /// The Onsager-Machlup functional, from its definition.
  [[nodiscard]] double functional(double u) const {
    const double miss = (y - std::exp(-law.damping) * u) / law.noise_std;
    const double empty = y / law.noise_std;
    return std::pow(u / law.prior_std, 2) / 2 +
           (law.noise == FieldNoise::laplace
                ? std::numbers::sqrt2 * (std::abs(miss) - std::abs(empty))
                : (miss * miss - empty * empty) / 2);
  }

  /// Of the unnormalised density times a function, by quadrature on either side of the kink.
  [[nodiscard]] double integral(double from, double to,
                                const std::function<double(double)>& weight) const {
    const double kink = y * std::exp(law.damping);
    if (from < kink && kink < to) return integral(from, kink, weight) + integral(kink, to, weight);
    const double least = functional(ModePosterior(law, y).map());
    constexpr int pieces = 32;  // shorter towards the ends, where the density may fall steeply
    const auto edge = [&](int i) {
      return std::lerp(from, to, std::pow(std::sin(std::numbers::pi * i / (2 * pieces)), 2));
    };
    double sum = 0;
    for (int i = 0; i < pieces; ++i) {
      sum += boost::math::quadrature::gauss<double, 20>::integrate(
          [&](double u) { return weight(u) * std::exp(least - functional(u)); }, edge(i),
          edge(i + 1));
    }
    return sum;
  }

  [[nodiscard]] double expected(const std::function<double(double)>& weight, double from = -1e300,
                                double to = 1e300) const {
    const ModePosterior posterior(law, y);
    const double low = posterior.mean() - 50 * posterior.std();
    const double high = posterior.mean() + 50 * posterior.std();
    return integral(std::max(low, from), std::min(high, to), weight) / integral(low, high, one);
  }

  static double one(double /*u*/) { return 1; }
};

/// Mild, at the clip, clipped, with the kink far in either tail of the prior, and nearly Laplacian.
std::vector<Case> cases() {
  constexpr auto laplace = FieldNoise::laplace;
  return {{{1, 1, 0.1, laplace}, 0.3},
          {{1, 2, 0.5, laplace}, -1.5},
          {{2, 1, 0.3, laplace}, 0.4},
          {{0.1, 1, 0.03, laplace}, 38.0},
          {{0.1, 1, 0.01, laplace}, -70},
          {{1, 3, 1e-4, laplace}, 0.3},
          {{3, 1, 1, laplace}, 5},
          {{1, 1, 0.2, laplace}, 0},
          {{1, 2, 0.3, FieldNoise::gaussian}, -0.7}};
}

ModeLaw law_of(double alpha, double b, double r, double beta, double tau, double t) {
  return {alpha * t, r * std::pow(alpha, -tau / 2), b * std::pow(alpha, -beta / 2),
          FieldNoise::laplace};
}

TEST(ModePosterior, MatchesTheReferenceTable) {
  const auto path = reference_file("reference/laplace-modes.csv");
  if (!path) GTEST_SKIP();
  std::ifstream file(*path);
  file.ignore(1000, '\n');
  int rows = 0;
  for (std::array<double, 10> row{}; file >> row[0]; ++rows) {
    for (double& cell : std::span(row).subspan(1)) file.ignore() >> cell;
    const auto [alpha, y, b, r, beta, tau, t, map, mean, std] = row;
    const ModePosterior posterior(law_of(alpha, b, r, beta, tau, t), y);
    EXPECT_NEAR(posterior.map(), map, 1e-12 * std::abs(map)) << rows;
    EXPECT_NEAR(posterior.mean(), mean, 1e-12 * std::max(std::abs(mean), std)) << rows;
    EXPECT_NEAR(posterior.std(), std, 1e-12 * std) << rows;
  }
  EXPECT_EQ(rows, 16);
}

TEST(ModePosterior, StaysFiniteAndOrderedOverAllScales) {
  for (int trial = 0; trial < 20000; ++trial) {
    const auto [u0, u1, u2, u3] = Random{7}.uniforms(trial, 0);
    const auto [u4, u5, u6, u7] = Random{7}.uniforms(trial, 1);
    const auto decades = [](double low, double high, double u) {
      return std::pow(10, std::lerp(low, high, u));
    };
    ModeLaw law = law_of(decades(-2, 8, u0), decades(-14, 6, u1), decades(-3, 3, u2), 0.5 + 4 * u3,
                         0.5 + 4 * u4, decades(-9, 0, u5));
    if (trial % 5 == 0) law.noise = FieldNoise::gaussian;
    const double size = trial % 2 == 0 ? law.noise_std : law.prior_std * std::exp(-law.damping);
    const ModePosterior mode(law, trial % 97 == 0 ? 0 : (u6 - 0.5) * size * decades(-3, 6, u7));
    const std::array ordered{mode.quantile(0x1p-53), mode.quantile(0.1), mode.mean(),
                             mode.quantile(0.9), mode.quantile(1 - 0x1p-53)};
    const Eigen::Array<double, 8, 1> all{mode.map(),
                                         mode.mean(),
                                         mode.potential(),
                                         mode.skewness(),
                                         mode.excess_kurtosis(),
                                         ordered[0],
                                         ordered[4],
                                         std::abs(mode.characteristic(1 / mode.std()))};
    ASSERT_TRUE(all.allFinite() && std::ranges::is_sorted(ordered))
        << trial << ": " << all.transpose();
    ASSERT_GT(mode.std(), 0) << trial;
    ASSERT_LE(mode.std(), law.prior_std * (1 + 1e-12)) << trial;  // the likelihood is log-concave
  }
}

TEST(ModePosterior, TheMapMinimisesTheFunctional) {
  for (const Case& c : cases()) {
    const ModePosterior mode(c.law, c.y);
    const auto [at, least] = boost::math::tools::brent_find_minima(
        [&](double u) { return c.functional(u); }, -300.0, 300.0, 26);
    EXPECT_NEAR(mode.map(), at, 1e-6 * (1 + std::abs(at)));
    EXPECT_LE(c.functional(mode.map()), least + 1e-12 * std::abs(least));
    EXPECT_NEAR(mode.onsager_machlup(), c.functional(mode.map()), 1e-12 * std::abs(least));
    EXPECT_EQ(mode.clipped(), c.law.noise == FieldNoise::laplace &&
                                  std::abs(at - c.y * std::exp(c.law.damping)) > 1e-4);
  }
}

TEST(ModePosterior, MomentsMatchQuadrature) {
  for (const Case& c : cases()) {
    const ModePosterior mode(c.law, c.y);
    const auto standard = [&](double u) { return (u - mode.mean()) / mode.std(); };
    const std::array moments{0.0, 1.0, mode.skewness(), mode.excess_kurtosis() + 3};
    for (int k = 1; k <= 4; ++k) {
      EXPECT_NEAR(c.expected([&](double u) { return std::pow(standard(u), k); }), moments[k - 1],
                  1e-9)
          << c.y;
    }
    const std::complex<double> wave(
        c.expected([&](double u) { return std::cos(2 * standard(u)); }),
        c.expected([&](double u) { return std::sin(2 * standard(u)); }));
    EXPECT_LT(std::abs(mode.characteristic(2 / mode.std()) - wave), 1e-9);
  }
}

TEST(ModePosterior, QuantilesHoldInTheFarTails) {
  for (const Case& c : cases()) {
    const ModePosterior mode(c.law, c.y);
    for (const double tail : {0.5, 0x1p-4, 0x1p-20, 0x1p-45}) {
      EXPECT_NEAR(c.expected(Case::one, -1e300, mode.quantile(tail)) / tail, 1, 1e-7)
          << c.y << " " << tail;
      EXPECT_NEAR(c.expected(Case::one, mode.quantile(1 - tail)) / tail, 1, 1e-7)
          << c.y << " " << tail;
    }
  }
}

TEST(ModePosterior, SamplesPassKolmogorovSmirnov) {
  constexpr int draws = 400;
  std::uint64_t seed = 0;
  for (const Case& c : cases()) {
    const ModePosterior mode(c.law, c.y);
    for (const double tail : {1.0, 1e-9}) {  // the whole law, and the law given a far tail
      std::vector<double> levels;
      const Random random{++seed, Purpose::sample};
      for (int i = 0; i < draws; ++i) {
        levels.push_back(
            c.expected(Case::one, -1e300, mode.quantile(tail * random.uniforms(0, i)[0])) / tail);
      }
      std::ranges::sort(levels);
      for (int i = 0; i < draws; ++i) {  // at the level 0.001
        ASSERT_NEAR(levels[i], (i + 0.5) / draws, 1.95 / std::sqrt(draws) - 0.5 / draws) << c.y;
      }
    }
  }
}

TEST(ModeLaw, NoiseHasItsVarianceAndShape) {
  for (const auto& [noise, mean_size] : {std::pair(FieldNoise::laplace, std::sqrt(0.5)),
                                         {FieldNoise::gaussian, std::sqrt(2 / std::numbers::pi)}}) {
    const Vector draws = Vector::NullaryExpr(
        40000, [law = ModeLaw{0, 1, 3, noise}](Index i) { return law.draw_noise({}, 2, i) / 3; });
    EXPECT_NEAR(draws.mean(), 0, 0.02);
    EXPECT_NEAR(draws.cwiseAbs().mean(), mean_size, 0.015);
    EXPECT_NEAR(draws.cwiseAbs2().mean(), 1, 0.045);
  }
}

}  // namespace
}  // namespace backcast::test
