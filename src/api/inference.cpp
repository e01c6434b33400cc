#include <slepcsys.h>

#include "adopt.hpp"
#include "backcast/infer/forecast.hpp"
#include "backcast/petsc/ledger.hpp"

namespace backcast {
namespace {

constexpr double solve_tolerance = 1e-12;

using OwnedOptions = Owned<PetscOptions, PetscOptionsDestroy>;

// Makes a database the one that PETSc reads.
class OptionsInForce {
 public:
  explicit OptionsInForce(PetscOptions options) { check(PetscOptionsPush(options)); }
  ~OptionsInForce() { (void)PetscOptionsPop(); }
  OptionsInForce(const OptionsInForce&) = delete;
  OptionsInForce& operator=(const OptionsInForce&) = delete;
};

// Sets backcast's database aside while the caller's code runs.
class CallersOptions {
 public:
  explicit CallersOptions(PetscOptions ours) : ours_(ours) { check(PetscOptionsPop()); }
  ~CallersOptions() { (void)PetscOptionsPush(ours_); }
  CallersOptions(const CallersOptions&) = delete;
  CallersOptions& operator=(const CallersOptions&) = delete;

 private:
  PetscOptions ours_;
};

// While it lives, backcast keeps its own errors, options and ledger, and leaves the caller's alone.
class Visit {
 public:
  Visit(PetscOptions options, Ledger& own) : options_(options), own_(own) {
    std::swap(own_, ledger());
  }
  ~Visit() { std::swap(own_, ledger()); }
  Visit(const Visit&) = delete;
  Visit& operator=(const Visit&) = delete;

 private:
  QuietErrors quiet_;
  OptionsInForce options_;
  Ledger& own_;
};

class CallersSolver final : public Solver {
 public:
  CallersSolver(const System& system, const decltype(Experiment::set_up_solver)& set_up,
                double shift, PetscOptions ours)
      : a_(system.a), e_(system.e), shift_(shift), symmetric_(system.symmetric), ours_(ours) {
    const CallersOptions callers(ours_);
    check(MatCreateVecs(a_, x_.out(), b_.out()));
    check(KSPCreate(comm_of(a_), ksp_.out()));
    check(KSPSetTolerances(ksp_, solve_tolerance, 0, PETSC_DEFAULT, PETSC_DEFAULT));
    check(set_up(ksp_, shift));
  }

  [[nodiscard]] Block solve(const BlockView& rhs) const override { return checked(rhs, false); }
  [[nodiscard]] Block solve_transpose(const BlockView& rhs) const override {
    return checked(rhs, !symmetric_);
  }

 private:
  // The true residual also shows an operator that is not shift E - A.
  [[nodiscard]] Block checked(const BlockView& rhs, bool transposed) const {
    const CallersOptions callers(ours_);
    Block solution = Block::Zero(rhs.rows(), rhs.cols());
    for (Index j = 0; j < rhs.cols(); ++j) {
      if (!any_rank(comm_of(a_), !rhs.col(j).isZero(0))) continue;
      write(b_, rhs.col(j));
      check((transposed ? KSPSolveTranspose : KSPSolve)(ksp_, b_, x_));
      solution.col(j) = read(x_);
    }
    const auto times = transposed ? multiply_transpose : multiply;
    Matrix squares(2, rhs.cols());
    squares << (shift_ * times(e_, solution) - times(a_, solution) - rhs).colwise().squaredNorm(),
        rhs.colwise().squaredNorm();
    sum_in_place(comm_of(a_), squares);
    for (const auto& norms : squares.cwiseSqrt().colwise()) {
      if (norms[0] <= 1e-7 * norms[1]) continue;
      throw ComputeError(
          "the KSP of set_up_solver left a relative residual of {:.1e} at the shift {:g}; it must "
          "solve with shift E - A to 1e-7 or better",
          norms[0] / norms[1], shift_);
    }
    return solution;
  }

  Mat a_;
  Mat e_;
  double shift_;
  bool symmetric_;
  PetscOptions ours_;
  OwnedKSP ksp_;
  OwnedVec x_;
  OwnedVec b_;
};

void require_sound(const Settings& settings, const System& system) {
  if (!(settings.tolerance > 0 && settings.tolerance < 1))
    throw InputError("the tolerance must lie between 0 and 1");
  if (settings.rank && *settings.rank < 1) throw InputError("the rank must be positive");
  if (settings.propagator == Route::ts && is_shell(system.e))
    throw InputError("Route::ts solves with E, which must then be assembled; use Route::krylov");
}

}  // namespace

struct Inference::State {
  OwnedOptions options;
  Ledger work{.log_stages = false};
  double tolerance = 0;
  System system;
  std::unique_ptr<Prior> prior;
  std::optional<Observations> observations;
  std::optional<Problem> problem;
  Analysis analysis;
  Update update;

  [[nodiscard]] const Projection& projection() const { return analysis.solution.projection; }
};

Inference::Inference(const Experiment& experiment, const Settings& settings)
    : state_(std::make_unique<State>()) {
  if (PetscInitializeCalled == PETSC_FALSE) throw InputError("call PetscInitialize first");
  if (experiment.a == nullptr) throw InputError("A is missing");
  State& s = *state_;
  const QuietErrors quiet;
  check(SlepcInitializeNoArguments());  // with PETSc running, this only registers SLEPc, once
  // A shell may set itself up in its first product, and has to see the caller's options then.
  const auto* const factored = std::get_if<FactoredCovariance>(&experiment.prior);
  for (const auto& [matrix, name] :
       {std::pair{experiment.a, "A"},
        {experiment.e, "E"},
        {experiment.c, "C"},
        {factored != nullptr ? factored->factor : nullptr, "the prior's factor"}}) {
    if (matrix != nullptr) require_usable(comm_of(experiment.a), matrix, name);
  }
  check(PetscOptionsCreate(s.options.out()));
  check(PetscOptionsInsertString(s.options, experiment.options.c_str()));

  const Visit visit(s.options, s.work);
  s.tolerance = settings.tolerance;
  s.system = adopt_system(experiment);
  require_sound(settings, s.system);
  if (experiment.set_up_solver) {
    s.system.own_solvers = [&s, set_up = experiment.set_up_solver](double shift) {
      return std::make_unique<CallersSolver>(s.system, set_up, shift, s.options);
    };
  }
  s.observations.emplace(adopt_observations(experiment, s.system.sensors.count()));
  s.prior =
      std::visit([&](const auto& given) { return adopt_prior(given, s.system); }, experiment.prior);
  s.problem.emplace(Problem{s.system, *s.prior, *s.observations});
  if (experiment.prior_mean != nullptr)
    s.problem->prior_mean = adopt_state(s.system.a, experiment.prior_mean, "prior_mean");
  s.analysis = analyse(*s.problem, settings);
  s.update = Update::of(s.analysis.reduction.posterior, 0.01 * s.tolerance);
}

Inference::Inference(Inference&&) noexcept = default;
Inference& Inference::operator=(Inference&&) noexcept = default;
Inference::~Inference() = default;

void Inference::mean(Vec result) const {
  State& s = *state_;
  const Visit visit(s.options, s.work);
  require_state(s.system.a, result, "the vector for the mean");
  write(result, state_mean(*s.problem, s.projection(), s.update.mean));
}

double Inference::standard_deviation(Vec result) const {
  State& s = *state_;
  const Visit visit(s.options, s.work);
  require_state(s.system.a, result, "the vector for the standard deviation");
  const Marginals state = state_marginals(*s.problem, s.analysis.solution, s.update, s.tolerance);
  write(result, state.std);
  return errors().std + state.accuracy;
}

void Inference::sample(std::span<const Vec> results, std::uint64_t seed) const {
  State& s = *state_;
  const Visit visit(s.options, s.work);
  for (Vec result : results) require_state(s.system.a, result, "a vector for a sample");
  const Sampler sampler(*s.problem, s.projection(), s.update);
  for (Index first = 0; first < std::ssize(results); first += block_width) {
    const Block some = sampler.draw({seed, Purpose::sample},
                                    {first, std::min(block_width, std::ssize(results) - first)});
    for (Index j = 0; j < some.cols(); ++j) write(results[first + j], some.col(j));
  }
}

double Inference::forecast(double time, Vec mean, Vec standard_deviation) const {
  State& s = *state_;
  const Visit visit(s.options, s.work);
  if (!(time > 0 && std::isfinite(time)))
    throw InputError("the time of a forecast must be positive");
  require_state(s.system.a, mean, "the vector for the mean");
  require_state(s.system.a, standard_deviation, "the vector for the standard deviation");
  const Forecast later =
      Forecaster(*s.problem, s.projection(), s.update, s.tolerance).everywhere(std::span(&time, 1));
  write(mean, later.mean.col(0));
  write(standard_deviation, later.std.col(0));
  return errors().worst() + later.accuracy;
}

std::vector<double> Inference::spectrum() const {
  const Vector& values = state_->analysis.reduction.posterior.values;
  return {values.begin(), values.end()};
}

Errors Inference::errors() const { return state_->analysis.errors(); }

const std::vector<std::string>& Inference::notes() const { return state_->work.notes; }

}  // namespace backcast
