#include "backcast/linalg/solver.hpp"

#include "backcast/petsc/ledger.hpp"
#include "backcast/petsc/solver_options.hpp"
#include "support/support.hpp"

namespace backcast::test {
namespace {

constexpr auto definite = Structure::positive_definite;

/// The difference Laplacian of a grid, held at zero around it or insulated.
Matrix laplacian(Index width, Index height, bool insulated = false) {
  Matrix k = Matrix::Zero(width * height, width * height);
  for (Index i = 0; i < k.rows(); ++i) {
    if (i % width > 0) k(i, i - 1) = k(i - 1, i) = -0.7;
    if (i >= width) k(i, i - width) = k(i - width, i) = -1.1;
  }
  k.diagonal() = insulated ? Vector(-k.rowwise().sum()) : Vector::Constant(k.rows(), 3.6);
  return k;
}

/// Positive definite, with entries where the Laplacian has none.
Matrix mass(Index size) {
  Matrix m = Vector::LinSpaced(size, 1, 2).asDiagonal();
  for (Index i = 2; i < size; ++i) m(i, i - 2) = m(i - 2, i) = 0.2;
  return m;
}

Matrix advection(Index width, Index height) {
  Matrix k = laplacian(width, height);
  k.diagonal(1).array() += 0.6;
  return k;
}

/// The same matrix in an order that leaves no rank an interior.
Matrix shuffled(const Matrix& matrix) {
  std::vector<Index> order(matrix.rows());
  for (Index i = 0; i < matrix.rows(); ++i) order[i] = i * 101 % matrix.rows();
  return matrix(order, order);
}

void expect_solves(const Solver& solver, const Matrix& matrix, Index columns, double tolerance) {
  const Matrix x = random_matrix(matrix.rows(), columns, 1);
  const Block b = my_rows(product(matrix, x));
  const Block transposed_b = my_rows(product_tn(matrix, x));
  EXPECT_LT(relative_error(gather(world(), solver.solve(b)), x), tolerance);
  EXPECT_LT(relative_error(gather(world(), solver.solve_transpose(transposed_b)), x), tolerance);
}

std::unique_ptr<Solver> solver_for(const Matrix& matrix, Structure structure) {
  const OwnedMat sparse = to_sparse(matrix);
  return make_solver(sparse, structure);
}

std::vector<Matrix> definite_matrices() {
  const Matrix root = random_matrix(300, 300, 2);  // wider than a panel
  return {laplacian(1, 1),
          laplacian(2, 1),
          1e-20 * laplacian(40, 1),
          laplacian(19, 31),
          shuffled(laplacian(15, 20)),
          product_nt(root, root) + 100 * mass(300)};
}

TEST(Solver, SolvesDefiniteSystemsOfEveryWidth) {
  for (const Matrix& matrix : definite_matrices()) {
    const auto solver = solver_for(matrix, definite);
    for (const Index columns : {1, 2, 5, 8, 16, 17, 53})
      expect_solves(*solver, matrix, columns, 1e-12);
    EXPECT_EQ(solver->solve(my_rows(Matrix(matrix.rows(), 0))).cols(), 0);
  }
}

TEST(Solver, SolvesGeneralSystems) {
  const Matrix zero_diagonal{{0, 2, 0}, {0, 0, -1}, {3, 0, 0}};
  for (const Matrix& matrix : {advection(12, 20), zero_diagonal}) {
    expect_solves(*solver_for(matrix, Structure::general), matrix, 5, 1e-12);
  }
}

TEST(Solver, RefusesSingularAndIndefiniteMatrices) {
  for (const Structure structure : {definite, Structure::general}) {
    EXPECT_THROW(solver_for(laplacian(17, 23, true), structure), SingularMatrix);
    EXPECT_THROW(solver_for(laplacian(50, 1, true), structure), SingularMatrix);
    EXPECT_THROW(solver_for(Matrix::Zero(4, 4), structure), SingularMatrix);
  }
  EXPECT_THROW(solver_for(laplacian(17, 23) - 0.1 * mass(391), definite), SingularMatrix);
}

TEST(Solver, IteratesWhenNoFactorFits) {
  const ScopedOption memory("-memory", "1e-6");
  const auto before = ledger().iterations;
  expect_solves(*solver_for(laplacian(20, 20), definite), laplacian(20, 20), 3, 1e-9);
  expect_solves(*solver_for(advection(20, 20), Structure::general), advection(20, 20), 3, 1e-9);
  EXPECT_GT(ledger().iterations, before);
}

TEST(Solver, FollowsTheOptions) {
  const Matrix matrix = laplacian(12, 12);
  for (const auto& [name, value] : {std::pair("-ksp_type", "gmres"),
                                    {"-ksp_type", "preonly"},
                                    {"-pc_type", "jacobi"},
                                    {"-pc_type", "gamg"},
                                    {"-pc_type", "lu"},
                                    {"-pc_type", "cholesky"},
                                    {"-pc_factor_mat_solver_type", "mumps"}}) {
    const ScopedOption option(name, value);
    expect_solves(*solver_for(matrix, definite), matrix, 2, 1e-8);
  }
  const ScopedOption package("-pc_factor_mat_solver_type", "mumps");
  expect_solves(*solver_for(advection(9, 9), Structure::general), advection(9, 9), 2, 1e-12);
}

TEST(Solver, GivesMumpsMoreWorkspaceWhenItRunsOut) {
  // The analysis cannot foresee the pivots that a nearly zero diagonal delays.
  Matrix matrix = laplacian(24, 24);
  matrix.diagonal().setConstant(1e-3);
  const ScopedOption package("-pc_factor_mat_solver_type", "mumps");
  const ScopedOption workspace("-mat_mumps_icntl_14", "0");
  const ScopedOption pivoting("-mat_mumps_cntl_1", "0.9");
  expect_solves(*solver_for(matrix, Structure::general), matrix, 2, 1e-9);
  EXPECT_NE(text_option("-mat_mumps_icntl_14"), "0") << "the first workspace was enough";
}

TEST(Solver, RefusesOptionsThatWouldGiveWrongAnswers) {
  const auto run = [](const Matrix& matrix, Structure structure) {
    return [=] { (void)solver_for(matrix, structure)->solve(my_rows(Matrix::Ones(81, 1))); };
  };
  {
    const ScopedOption tolerance("-ksp_rtol", "1e-3");
    EXPECT_THAT(run(laplacian(9, 9), definite), fails_with<InputError>("-ksp_rtol"));
  }
  {
    const ScopedOption method("-ksp_type", "cg");
    EXPECT_THAT(run(advection(9, 9), Structure::general), fails_with<InputError>("symmetric"));
  }
  const ScopedOption preconditioner("-pc_type", "jacobi");
  {
    const ScopedOption limit("-ksp_max_it", "2");
    EXPECT_THAT(run(laplacian(9, 9), definite), fails_with<ComputeError>("2 iterations"));
  }
  const ScopedOption method("-ksp_type", "preonly");
  EXPECT_THAT(run(laplacian(9, 9), definite), fails_with<ComputeError>("residual"));
}

TEST(Pencil, SolversOutliveItAndKeepTheLedger) {
  const Ledger before = ledger();
  std::vector<std::unique_ptr<Solver>> solvers;
  {
    const OwnedMat k = to_sparse(laplacian(14, 25));
    const OwnedMat m = to_sparse(mass(350));
    const Pencil pencil(k, m, definite);
    for (const double shift : {0.0, 3.0}) solvers.push_back(pencil.solver(shift));
  }
  expect_solves(*solvers[0], laplacian(14, 25), 3, 1e-12);
  expect_solves(*solvers[1], laplacian(14, 25) + 3 * mass(350), 3, 1e-12);
  EXPECT_EQ(ledger().factorisations - before.factorisations, 2);
  EXPECT_EQ(ledger().solves - before.solves, 12);
}

TEST(Pencil, CountsAndSolvesWithIndefiniteShifts) {
  for (const Matrix& k : definite_matrices()) {
    const Vector values = symmetric_eigen(k).values;
    const Index below = k.rows() / 7;
    const double shift = std::lerp(below > 0 ? values[below - 1] : 0, values[below], 0.43);
    const Matrix identity = Matrix::Identity(k.rows(), k.rows());
    const OwnedMat sparse_k = to_sparse(k);
    const OwnedMat sparse_m = to_sparse(identity);
    const auto [solver, negative] = Pencil(sparse_k, sparse_m, definite).indefinite_solver(-shift);
    EXPECT_EQ(negative, below);
    expect_solves(*solver, k - shift * identity, 3, 1e-9);
  }
}

TEST(Pencil, SolvesWithComplexShifts) {
  const Matrix k = advection(6, 7);
  const Matrix m = mass(42);
  const OwnedMat sparse_k = to_sparse(k);
  const OwnedMat sparse_m = to_sparse(m);
  const auto solver = Pencil(sparse_k, sparse_m, Structure::general).complex_solver({0.5, 2});
  const Matrix b = random_matrix(42, 3, 4);
  for (const bool transposed : {false, true}) {
    const Matrix x = gather(
        world(), transposed ? solver->solve_transpose(my_rows(b)) : solver->solve(my_rows(b)));
    const Matrix real = (transposed ? Matrix(k.transpose()) : k) + 0.5 * m;
    const Matrix whole = stack(beside(real, -2 * m), beside(2 * m, real));
    EXPECT_LT(relative_error(product(whole, stack(x.leftCols(3), x.rightCols(3))), stack(b, 0 * b)),
              1e-13);
  }
}

TEST(Pencil, SelectedInversionMatchesTheDenseInverse) {
  for (const Matrix& k : definite_matrices()) {
    const Matrix m = k(0, 0) * mass(k.rows());
    const OwnedMat sparse_k = to_sparse(k);
    const OwnedMat sparse_m = to_sparse(m);
    const std::array<PartialFraction, 2> terms{{{0, 2}, {0.3, -0.5}}};
    const Matrix identity = Matrix::Identity(k.rows(), k.rows());
    const Matrix expected = 2 * solve(k, identity) - 0.5 * solve(k + 0.3 * m, identity);
    const Pencil pencil(sparse_k, sparse_m, definite);
    EXPECT_TRUE(pencil.is_direct());
    const Block diagonal = pencil.inverse_diagonal(terms);
    EXPECT_LT(relative_error(gather(world(), diagonal), expected.diagonal()), 1e-12);
  }
}

TEST(SparseProduct, MatchesTheDenseProduct) {
  for (const Matrix& matrix :
       {advection(7, 9), Matrix(advection(7, 9).topRows(20)), Matrix(random_matrix(30, 2, 5))}) {
    const OwnedMat sparse = to_sparse(matrix);
    for (const Index columns : {1, 3, 16, 23}) {
      const Matrix x = random_matrix(matrix.cols(), columns + 2, 6);
      const Matrix y = random_matrix(matrix.rows(), columns, 7);
      EXPECT_LT(relative_error(gather(world(), multiply(sparse, my_rows(x).rightCols(columns))),
                               product(matrix, x.rightCols(columns))),
                1e-14);
      EXPECT_LT(relative_error(gather(world(), multiply_transpose(sparse, my_rows(y))),
                               product_tn(matrix, y)),
                1e-14);
    }
  }
}

}  // namespace
}  // namespace backcast::test
