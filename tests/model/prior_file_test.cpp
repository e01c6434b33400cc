#include "backcast/model/prior_file.hpp"

#include "backcast/model/compatibility.hpp"
#include "backcast/storage/matrix_file.hpp"
#include "support/support.hpp"

namespace backcast::test {
namespace {

std::filesystem::path save(const Scratch& scratch, const Matrix& matrix) {
  MPI_Barrier(world());
  on_root(world(), [&] { write_matlab(scratch / "p.mat", {{"P", matrix}}); });
  return scratch / "p.mat";
}

std::filesystem::path save_sparse(const Scratch& scratch, const SparseRows& matrix) {
  std::string text = fmt::format("%%MatrixMarket matrix coordinate real general\n{} {} {}\n",
                                 matrix.rows(), matrix.cols(), matrix.nonZeros());
  for (Index i = 0; i < matrix.rows(); ++i) {
    for (SparseRows::InnerIterator entry(matrix, i); entry; ++entry) {
      text += fmt::format("{} {} {}\n", i + 1, entry.col() + 1, entry.value());
    }
  }
  return scratch.write("p.mtx", text);
}

Matrix covariance_of(const Prior& prior, Index n) {
  return gather(world(), prior.apply(my_rows(Matrix::Identity(n, n))));
}

// Each entry's error, relative to the two standard deviations.
double scaled_error(const Matrix& actual, const Matrix& expected) {
  const Vector scale = expected.diagonal().cwiseSqrt().cwiseInverse();
  return relative_error(scale.asDiagonal() * actual * scale.asDiagonal(),
                        scale.asDiagonal() * expected * scale.asDiagonal());
}

TEST(PriorFile, ACovarianceOfAnyRankKeepsItsSmallDirections) {
  const Scratch scratch;
  const Vector units = Vector::LinSpaced(9, -30, 30).array().exp();
  for (const Index rank : {1, 4, 9}) {
    const Matrix factor = units.asDiagonal() * random_matrix(9, rank, 1);
    const Matrix covariance = product_nt(factor, factor);
    const FileRows rows(world(), 9);
    const auto given = read_covariance_prior(rows, save(scratch, covariance));
    EXPECT_LT(scaled_error(covariance_of(*given, 9), covariance), 1e-13);
    const auto factored = read_factor_prior(rows, save(scratch, factor));
    EXPECT_LT(scaled_error(covariance_of(*factored, 9), covariance), 1e-14);
  }
}

TEST(PriorFile, AComputedCovarianceMayHaveRoundingInItsNullSpace) {
  const Scratch scratch;
  const Matrix exact = Vector{{1, 1e-3, 1e-20, 0}}.asDiagonal();
  const Matrix noisy = exact + 1e-16 * random_matrix(4, 4, 2);
  const auto prior = read_covariance_prior(FileRows(world(), 4), save(scratch, noisy));
  EXPECT_LT(relative_error(covariance_of(*prior, 4), exact), 2e-15);
}

TEST(PriorFile, RefusesWhatIsNoCovariance) {
  const Scratch scratch;
  const std::vector<std::pair<Matrix, std::string>> cases = {
      {Matrix{{1, 2}, {2, 1}}, "indefinite"},      {Matrix{{1, 0}, {0, -1e-8}}, "indefinite"},
      {Matrix{{-1, 0}, {0, -1}}, "indefinite"},    {Matrix{{0, 1}, {1, 0}}, "indefinite"},
      {Matrix{{1, 0}, {0.5, 1}}, "not symmetric"}, {Matrix::Zero(2, 2), "zero"},
      {Matrix::Identity(3, 3), "must be 2 x 2"}};
  for (const auto& [matrix, message] : cases) {
    const auto path = save(scratch, matrix);
    EXPECT_THAT([&] { read_covariance_prior(FileRows(world(), 2), path); },
                fails_with<InputError>(message));
  }
}

// Differences of neighbours, with every tenth state certain.
SparseRows differences(Index n) {
  SparseRows factor(n, n - 1);
  factor.reserve(Eigen::VectorXi::Constant(n, 2));
  for (Index i = 0; i < n; ++i) {
    if (i % 10 == 5) continue;
    if (i > 0) factor.insert(i, i - 1) = -1;
    if (i < n - 1) factor.insert(i, i) = 1;
  }
  return factor;
}

TEST(PriorFile, ALargeSparseCovarianceStaysSparse) {
  const Scratch scratch;
  const Index n = 20000;
  const SparseRows factor = differences(n);
  SparseRows covariance = factor * SparseRows(factor.transpose());
  const Matrix dual = random_matrix(n, 2, 1);
  const FileRows rows(world(), n);
  for (const auto& prior : {read_covariance_prior(rows, save_sparse(scratch, covariance)),
                            read_factor_prior(rows, save_sparse(scratch, factor))}) {
    EXPECT_LT(relative_error(gather(world(), prior->apply(my_rows(dual))), covariance * dual),
              1e-13);
    EXPECT_LT(relative_error(gather(world(), prior->variance(0)->values), covariance.diagonal()),
              1e-13);
  }
  covariance.coeffRef(1, 1) = 0.5;
  const auto path = save_sparse(scratch, covariance);
  EXPECT_THAT([&] { read_covariance_prior(rows, path); }, fails_with<InputError>("indefinite"));
}

TEST(PriorFile, AnEnsembleGivesItsSampleMoments) {
  const Scratch scratch;
  const Matrix states{{1, 2, 6}, {0, 3, 0}};
  for (const Matrix& file : {states, Matrix(states.transpose())}) {
    const Ensemble ensemble = read_ensemble(FileRows(world(), 2), save(scratch, file));
    EXPECT_EQ(relative_error(gather(world(), ensemble.mean), Vector{{3, 1}}), 0);
    EXPECT_LT(relative_error(covariance_of(*ensemble.prior, 2), Matrix{{7, -1.5}, {-1.5, 3}}),
              1e-15);
  }
}

TEST(PriorFile, RowsFollowTheMappingToTheUnknowns) {
  const Scratch scratch;
  const std::vector<Index> unknowns = {3, 0, 2};
  const FileRows rows(world(), 4, [&](const BlockView& nodes) {
    return my_rows(gather(world(), nodes)(unknowns, Eigen::all));
  });
  const Vector state = read_state(rows, scratch.write("m.csv", "i,Mean\n1,5\n2,6\n3,7\n4,8\n"));
  EXPECT_EQ(relative_error(gather(world(), state), Vector{{8, 5, 7}}), 0);
  const Matrix factor = random_matrix(4, 20, 1);
  const auto prior = read_factor_prior(rows, save(scratch, factor));
  EXPECT_LT(
      relative_error(covariance_of(*prior, 3), product_nt(factor, factor)(unknowns, unknowns)),
      1e-15);
  EXPECT_THAT([&] { read_state(rows, scratch / "p.mat"); }, fails_with<InputError>("vector of 4"));
}

// E = 2 I, and A has the blocks [-1 c; 0 -1], with c = 1 in all but the first. For Gamma = I the
// largest eigenvalue of S is 2 (c - 2), and the norm of A Gamma E^T is c + sqrt(c^2 + 4).
System sheared(Index n, double shear) {
  SparseRows a(n, n);
  a.reserve(Eigen::VectorXi::Constant(n, 2));
  for (Index i = 0; i < n; ++i) {
    a.insert(i, i) = i < 2 ? -1 : -0.5 - 0.5 * static_cast<double>(i) / static_cast<double>(n);
    if (i % 2 == 0) a.insert(i, i + 1) = i == 0 ? shear : 1;
  }
  const Share rows = even_share(world(), n);
  System system{.a = make_sparse(world(), a.middleRows(rows.first, rows.count)),
                .e = make_identity(world(), rows.count)};
  check(MatScale(system.e, 2));
  return system;
}

TEST(Compatibility, MatchesAClosedFormByEveryRoute) {
  const Scratch scratch;
  for (const auto& [n, columns] :
       {std::pair<Index, Index>{2, 2}, {40, 600}, {3000, 2}, {3000, 3000}}) {
    SparseRows factor(n, columns);
    for (Index i = 0; i < std::min(n, columns); ++i) factor.insert(i, i) = 1e-9;
    const auto prior = read_factor_prior(FileRows(world(), n), save_sparse(scratch, factor));
    EXPECT_TRUE(check_compatibility(sheared(n, 2), *prior).compatible()) << n;
    const Compatibility broken = check_compatibility(sheared(n, 10), *prior);
    EXPECT_NEAR(broken.violation, 16 / (10 + std::sqrt(104)), 1e-3) << n;
    EXPECT_FALSE(check_compatibility(sheared(n, 2.002), *prior).compatible()) << n;
  }
}

}  // namespace
}  // namespace backcast::test
