#include "backcast/backcast.hpp"
#include "support/oracle.hpp"

namespace backcast::test {
namespace {

Matrix tridiagonal(Index n, double below, double on, double above) {
  Matrix result = on * Matrix::Identity(n, n);
  result.diagonal(-1).setConstant(below);
  result.diagonal(1).setConstant(above);
  return result;
}

OwnedMat spread(MPI_Comm comm, const Matrix& whole) {
  const Share mine = even_share(comm, whole.rows());
  return make_sparse(comm, whole.middleRows(mine.first, mine.count).sparseView());
}

// A shell that knows products only.
OwnedMat hidden(Mat matrix) {
  PetscInt rows = 0;
  PetscInt columns = 0;
  check(MatGetLocalSize(matrix, &rows, &columns));
  OwnedMat shell;
  check(MatCreateShell(comm_of(matrix), rows, columns, PETSC_DETERMINE, PETSC_DETERMINE, matrix,
                       shell.out()));
  static constexpr auto inside = [](Mat outer) {
    Mat inner = nullptr;
    check(MatShellGetContext(outer, &inner));
    return inner;
  };
  check(set_operation(shell, MATOP_MULT,
                      [](Mat m, Vec x, Vec y) { return MatMult(inside(m), x, y); }));
  check(set_operation(shell, MATOP_MULT_TRANSPOSE,
                      [](Mat m, Vec x, Vec y) { return MatMultTranspose(inside(m), x, y); }));
  return shell;
}

// Heat in a rod that may drift, with a gap in its log, and the answer by the normal equations.
class Rod {
 public:
  Rod(MPI_Comm given, Index n, double drift) : comm(given) {
    const double h = 1.0 / static_cast<double>(n + 1);
    const Matrix stiffness = tridiagonal(n, -1, 2, -1) / h;
    const Matrix mass = tridiagonal(n, 1, 4, 1) * h / 6;
    const Matrix rates = tridiagonal(n, drift, 0, -drift) - stiffness;
    Matrix sensors = Matrix::Zero(2, n);
    sensors(0, n / 5) = sensors(1, n / 2) = 1;
    a = spread(comm, rates);
    e = spread(comm, mass);
    c = spread(comm, sensors);
    k = spread(comm, stiffness);
    factor = 10 * solve(stiffness, cholesky(mass));
    check(MatCreateVecs(a, x.out(), y.out()));
    check(MatCreateVecs(a, start.out(), nullptr));
    check(VecSet(start, 0.3));
    experiment = {.a = a,
                  .e = e,
                  .c = c,
                  .noise_std = {0.01, 0.02},
                  .prior = PowerCovariance{.scale = 10, .k = drift != 0 ? k : Mat()},
                  .prior_mean = start};

    step_ = exponential(dt * solve(mass, rates));
    Matrix rows(0, n);
    Vector values(0);
    for (int i = 1; i <= 6; ++i) {
      sensors = product(sensors, step_);
      experiment.times.push_back(i * dt);
      for (int j = 0; j < 2; ++j) {
        experiment.data.push_back(i == 2 && j == 0 ? NAN : std::cos(0.1 * i + j));
        if (std::isnan(experiment.data.back())) continue;
        rows = stack(rows, sensors.row(j) / experiment.noise_std[j]);
        values =
            stack(values, Vector::Constant(1, experiment.data.back() / experiment.noise_std[j]));
      }
    }
    const Matrix signal = product(rows, factor);
    const Matrix gain =
        solve(Matrix::Identity(n, n) + product_tn(signal, signal), factor.transpose());
    tau_ = singular_values(signal);
    covariance = product(factor, gain);
    mean = product_tn(gain, product_tn(signal, values - 0.3 * rows.rowwise().sum())).array() + 0.3;
  }

  [[nodiscard]] Vector whole(Vec vector) const { return gather(comm, Block(read(vector))); }

  void expect_right(const Inference& posterior) const {
    posterior.mean(x);
    EXPECT_LE(posterior.standard_deviation(y), 1e-3);
    expect_marginals(mean, covariance);
    EXPECT_NEAR(posterior.spectrum().at(2), tau_[2], 1e-3 * tau_[2]);
    posterior.forecast(dt, x, y);
    expect_marginals(product(step_, mean), product_nt(product(step_, covariance), step_));
  }

  MPI_Comm comm;
  OwnedMat a, e, c, k;
  OwnedVec x, y, start;
  Experiment experiment;
  Matrix factor;
  Vector mean;
  Matrix covariance;

 private:
  static constexpr double dt = 0.01;

  void expect_marginals(const Vector& centre, const Matrix& spread) const {
    const Eigen::ArrayXd std = spread.diagonal().cwiseSqrt();
    EXPECT_LE(((whole(x) - centre).array() / std).abs().maxCoeff<Eigen::PropagateNaN>(), 1e-3);
    EXPECT_LE((whole(y).array() / std - 1).abs().maxCoeff<Eigen::PropagateNaN>(), 1e-3);
  }

  Matrix step_;
  Vector tau_;
};

constexpr Settings by_krylov{.propagator = Route::krylov};

}  // namespace

TEST(Inference, MatchesTheNormalEquations) {
  for (const double drift : {0.0, 3.0}) {
    for (const Route route : {Route::automatic, Route::krylov}) {
      const Rod rod(world(), 60, drift);
      rod.expect_right(Inference(rod.experiment, {.propagator = route}));
    }
  }
}

TEST(Inference, TakesOtherFormatsAndFactors) {
  Rod rod(world(), 40, 0);
  OwnedMat half;
  OwnedMat dense;
  check(MatSetOption(rod.e, MAT_SYMMETRIC, PETSC_TRUE));
  check(MatConvert(rod.e, MATSBAIJ, MAT_INITIAL_MATRIX, half.out()));
  const OwnedMat padded = spread(world(), beside(rod.factor, Matrix::Zero(40, 50)));
  check(MatConvert(padded, MATDENSE, MAT_INITIAL_MATRIX, dense.out()));
  rod.experiment.e = half;
  for (Mat factor : {Mat(padded), Mat(dense)}) {
    rod.experiment.prior = FactoredCovariance{factor};
    rod.expect_right(Inference(rod.experiment, by_krylov));
  }
}

TEST(Inference, TakesShellsWithTheCallersSolver) {
  for (const double drift : {0.0, 3.0}) {
    Rod rod(world(), 50, drift);
    const OwnedMat factor = spread(world(), rod.factor);
    const std::array shells{hidden(rod.a), hidden(rod.e), hidden(rod.c), hidden(factor)};
    const Share mine = owned_rows(rod.a);
    write(rod.y, rod.factor.middleRows(mine.first, mine.count).rowwise().squaredNorm());
    Experiment& experiment = rod.experiment;
    experiment.a = shells[0];
    experiment.e = shells[1];
    experiment.c = shells[2];
    experiment.prior = FactoredCovariance{shells[3], rod.y};
    EXPECT_THAT([&] { Inference{experiment}; }, fails_with<InputError>("set_up_solver"));

    double sign = 1;
    const ScopedOption preconditioner("-mine_pc_type", "redundant");
    experiment.set_up_solver = [&](KSP solver, double shift) {
      const OwnedMat matrix =
          make_sparse(world(), sign * shift * local_rows(rod.e) - local_rows(rod.a));
      check(KSPSetOperators(solver, matrix, matrix));
      check(KSPSetType(solver, KSPPREONLY));
      check(KSPSetOptionsPrefix(solver, "mine_"));
      return KSPSetFromOptions(solver);
    };
    rod.expect_right(Inference(experiment, by_krylov));
    sign = -1;
    EXPECT_THAT([&] { Inference(experiment, by_krylov); }, fails_with<ComputeError>("residual"));
  }
}

TEST(Inference, DrawsFromThePosterior) {
  const Rod rod(world(), 12, 0);
  constexpr Index count = 2000;
  std::vector<OwnedVec> owned(count);
  for (OwnedVec& vector : owned) check(VecDuplicate(rod.x, vector.out()));
  Inference(rod.experiment).sample(std::vector<Vec>(owned.begin(), owned.end()), 7);
  Block draws(owned_rows(rod.a).count, count);
  for (Index j = 0; j < count; ++j) draws.col(j) = read(owned[j]);
  const Matrix white = solve(cholesky(rod.covariance), gather(world(), draws).colwise() - rod.mean);
  EXPECT_LE(relative_error(product_nt(white, white) / count, Matrix::Identity(12, 12)),
            5 * std::sqrt(2.0 / count));
}

// The halves differ in size, in structure and in how often they call.
TEST(Inference, ServesTwoHalvesOfTheWorldAtOnceAndLeavesNoTrace) {
  const int side = rank_of(world()) % 2;
  MPI_Comm half = MPI_COMM_NULL;
  MPI_Comm_split(world(), side, 0, &half);
  {
    const ScopedOption hosts("-ksp_type", "nonsense");
    const Rod rod(half, 30 + 20 * side, 2.0 * side);
    testing::internal::CaptureStdout();
    testing::internal::CaptureStderr();
    for (int i = 0; i <= side; ++i) rod.expect_right(Inference(rod.experiment, by_krylov));
    EXPECT_EQ(testing::internal::GetCapturedStdout() + testing::internal::GetCapturedStderr(), "");
    PetscLogStage stage = 0;
    check(PetscLogStageGetId("projection", &stage));
    EXPECT_LT(stage, 0);
  }
  MPI_Comm_free(&half);
}

TEST(Inference, RefusesBadInput) {
  const Rod rod(world(), 10, 0);
  const Rod other(world(), 11, 1);
  const OwnedMat singular = spread(world(), Matrix::Ones(10, 10));
  const OwnedMat not_finite = spread(world(), Matrix::Constant(10, 10, INFINITY));
  const OwnedMat skew = spread(world(), tridiagonal(10, 1, -3, 0));
  OwnedMat mute;
  check(MatCreateShell(world(), PETSC_DECIDE, PETSC_DECIDE, 10, 10, nullptr, mute.out()));
  const std::pair<std::string, std::function<void(Experiment&)>> cases[] = {
      {"A is missing", [](auto& x) { x.a = nullptr; }},
      {"C is missing", [](auto& x) { x.c = nullptr; }},
      {"A must be square", [](auto& x) { x.a = x.c; }},
      {"E must be square", [&](auto& x) { x.e = other.e; }},
      {"C needs", [&](auto& x) { x.c = other.c; }},
      {"E is singular", [&](auto& x) { x.e = singular; }},
      {"A holds NaN", [&](auto& x) { x.a = not_finite; }},
      {"prior_mean", [&](auto& x) { x.prior_mean = other.x; }},
      {"times", [](auto& x) { x.times[2] = x.times[1]; }},
      {"times", [](auto& x) { x.times[2] = NAN; }},
      {"data has 11 values", [](auto& x) { x.data.pop_back(); }},
      {"data is infinite", [](auto& x) { x.data[3] = INFINITY; }},
      {"noise_std", [](auto& x) { x.noise_std = {0}; }},
      {"noise_std", [](auto& x) { x.noise_std = {rank_of(world()) == 0 ? -1.0 : 1.0}; }},
      {"scale", [](auto& x) { x.prior = PowerCovariance{}; }},
      {"symmetric k", [&](auto& x) { x.a = skew; }},
      {"positive definite k", [&](auto& x) { x.a = rod.k; }},
      {"factor is missing", [](auto& x) { x.prior = FactoredCovariance{}; }},
      {"A needs MatMult", [&](auto& x) { x.a = mute; }},
      {"-ksp_rtol", [](auto& x) { x.options = "-ksp_type cg -ksp_rtol 0.1"; }}};
  for (const auto& [message, spoil] : cases) {
    Experiment experiment = rod.experiment;
    spoil(experiment);
    EXPECT_THAT([&] { Inference{experiment}; }, fails_with<InputError>(message));
  }
  EXPECT_THAT([&] { Inference(rod.experiment, {.tolerance = NAN}); },
              fails_with<InputError>("tolerance"));
  EXPECT_THAT([&] { Inference(rod.experiment).mean(other.x); }, fails_with<InputError>("laid out"));
}

}  // namespace backcast::test
