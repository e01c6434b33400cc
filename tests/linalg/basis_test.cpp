#include "backcast/linalg/basis.hpp"

#include "support/support.hpp"

namespace backcast::test {

TEST(Basis, StaysOrthonormalWhenEveryStepCancelsALittle) {
  const Block spectrum = my_rows(Vector::LinSpaced(400, 0.15, 1));
  Basis basis(world(), spectrum.rows(), [](const BlockView& x) { return Block(x); });
  Block last = my_rows(random_matrix(400, 1, 1));
  for (int step = 0; step < 150; ++step) last = basis.extend(last.cwiseProduct(spectrum));
  const Matrix v = gather(world(), basis.columns().middle(0, 150));
  // One random combination watches for leaks, and may see a thousandth of one.
  EXPECT_LT(relative_error(product_tn(v, v), Matrix::Identity(150, 150)), 1e-8);
}

TEST(Basis, StaysOrthonormalAndDropsDependentColumns) {
  const Vector weights = Vector::LinSpaced(30, 1e-6, 1e-3);
  const OwnedMat metric = to_sparse(weights.asDiagonal());
  Basis basis(world(), owned_rows(metric).count,
              [&](const BlockView& block) { return multiply(metric, block); });
  const Matrix first = random_matrix(30, 4, 1);
  Matrix second = product(first, random_matrix(4, 5, 2));
  second.col(1) += 1e-9 * random_matrix(30, 1, 3);
  second.col(2).setZero();
  second.col(3) = 1e-30 * random_matrix(30, 1, 4);

  EXPECT_EQ(basis.extend(my_rows(first)).cols(), 4);
  EXPECT_EQ(basis.extend(my_rows(second)).cols(), 2);
  EXPECT_EQ(basis.extend(my_rows(random_matrix(30, 3, 5))).cols(), 3);
  EXPECT_EQ(basis.extend(my_rows(random_matrix(30, 3, 6)), true).cols(), 3);
  EXPECT_EQ(basis.extend(my_rows(random_matrix(30, 25, 7))).cols(), 18);
  const Matrix v = gather(world(), basis.columns().combine(Matrix::Identity(30, 30)));
  EXPECT_LT(relative_error(product_tn(v, weights.asDiagonal() * v), Matrix::Identity(30, 30)),
            1e-11);
}

}  // namespace backcast::test
