#include "backcast/propagate/dynamics.hpp"

#include "backcast/propagate/timeline.hpp"
#include "support/oracle.hpp"

namespace backcast::test {
namespace {

Dynamics stiff_diagonal() {
  return {Vector(-Vector::LinSpaced(30, -1, 12).array().exp()).asDiagonal(),
          random_matrix(2, 30, 1)};
}

Dynamics ringing() {
  const Matrix mixing = random_matrix(12, 12, 2);
  return {5 * (mixing - mixing.transpose()) - 0.05 * product_tn(mixing, mixing) -
              0.1 * Matrix::Identity(12, 12),
          random_matrix(2, 12, 3)};
}

}  // namespace

TEST(Response, MatchesTheExponentialInAnyOrderOfTimes) {
  const Dynamics dynamics = ringing();
  const Response response = response_of(dynamics);
  std::vector<double> times{3.7, 0, 1e-9, 0.5};
  for (int i = 1; i <= 300; ++i) times.push_back(0.01 * i);
  for (const double t : times) {
    EXPECT_LT(relative_error(response.at(t), product(dynamics.c, exponential(t * dynamics.a))),
              1e-11)
        << t;
  }
}

TEST(Gramian, SolvesItsLyapunovEquation) {
  for (const Dynamics& dynamics : {stiff_diagonal(), ringing()}) {
    const Matrix q = lyapunov(dynamics.a.transpose(), product_tn(dynamics.c, dynamics.c));
    const Matrix all_time = gramian_factor(dynamics);
    EXPECT_LT(relative_error(product_tn(all_time, all_time), q), 1e-11);
    const Matrix flow = exponential(0.7 * dynamics.a);
    const Matrix limited = gramian_factor(dynamics, 0.7);
    EXPECT_LT(relative_error(product_tn(limited, limited), q - product_tn(flow, product(q, flow))),
              1e-9);
  }
}

TEST(Gramian, OverALimitedTimeTakesUnstableAndNeutralModes) {
  const Matrix factor = gramian_factor({Eigen::Vector2d(3, 0).asDiagonal(), Matrix::Ones(1, 2)}, 4);
  const Matrix expected{{std::expm1(24) / 6, std::expm1(12) / 3}, {std::expm1(12) / 3, 4}};
  EXPECT_LT(relative_error(product_tn(factor, factor).cwiseQuotient(expected), Matrix::Ones(2, 2)),
            1e-12);
}

TEST(Timeline, CondensesALongLogWithGapsWithoutLoss) {
  Readings log{.starts = {0}};
  for (int i = 0; i < 3000; ++i) {
    const auto chance = Random{}.uniforms(i, 0);
    log.times.push_back(i == 0 ? 0 : 1e-3 * (i + 0.9 * chance[0]));
    if (chance[1] < 0.8) log.sensor.push_back(0);
    if (chance[1] > 0.3) log.sensor.push_back(1);
    if (chance[1] > 0.95) log.sensor.push_back(1);
    log.starts.push_back(log.count());
  }
  const Vector values = random_matrix(log.count(), 1, 5);
  for (const Matrix& correlation : {Matrix(), Matrix{{1, 0.7}, {0.7, 1}}}) {
    const Observations observations(log, {Eigen::Vector2d(0.1, 2), correlation});
    const Timeline timeline(observations, values);
    for (const Dynamics& dynamics : {stiff_diagonal(), ringing()}) {
      const Response response = response_of(dynamics);
      Matrix rows(log.count(), response.columns);
      for (std::size_t i = 0; i < log.times.size(); ++i) {
        const Matrix all = response.at(log.times[i]);
        for (Index j = log.starts[i]; j < log.starts[i + 1]; ++j)
          rows.row(j) = all.row(log.sensor[j]);
      }
      EXPECT_LT(relative_error(timeline.predict(response), rows), 1e-11);
      const Information information = timeline.condense(response);
      const Matrix condensed = beside(information.factor, information.data);
      const Matrix full = observations.whiten(beside(rows, values));
      EXPECT_LT(relative_error(product_tn(condensed, condensed), product_tn(full, full)), 1e-11);
    }
  }
}

}  // namespace backcast::test
