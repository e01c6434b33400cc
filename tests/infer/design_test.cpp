#include "backcast/infer/design.hpp"

#include "chain_case.hpp"

namespace backcast::test {

TEST(Design, EqualsExhaustiveGreedySearch) {
  const Index total = 14;
  const ChainCase chain(28, total);
  const Observations plan(chain.plan(80), chain.noise(0.01));
  const Problem problem{chain.system, chain.prior, plan};
  const Matrix signal = product(Oracle(problem, chain.factor).forward, chain.factor);

  Matrix precision = Matrix::Identity(28, 28);
  const auto with = [&](Index candidate) -> Matrix {
    const Matrix rows = signal(Eigen::seqN(candidate, 80, total), Eigen::all);
    return precision + product_tn(rows, rows);
  };
  const auto information = [](const Matrix& matrix) {
    return cholesky(matrix).diagonal().array().log().sum();
  };
  const Design design = place_sensors(problem, {}, total);
  Vector taken = Vector::Zero(total);
  for (const auto& [candidate, gain] : design.chosen) {
    Vector gains(total);
    for (Index i = 0; i < total; ++i) gains[i] = information(with(i)) - information(precision);
    Index best = 0;
    EXPECT_NEAR(gain, (gains - taken).maxCoeff(&best), 1e-4);
    EXPECT_EQ(candidate, best);
    precision = with(best);
    taken[best] = INFINITY;
  }
  EXPECT_EQ(count_above(taken, 0), total);
  EXPECT_NEAR(design.gain_of_all, information(precision), 1e-4);
  EXPECT_THAT([&] { place_sensors(problem, {}, total + 1); }, fails_with<InputError>("-count 15"));
}

}  // namespace backcast::test
