#include "backcast/propagate/stepper.hpp"

#include <algorithm>
#include <cmath>

#include "backcast/linalg/checkpoint.hpp"
#include "backcast/linalg/shell.hpp"
#include "backcast/linalg/view.hpp"
#include "backcast/propagate/poles.hpp"

namespace backcast {
namespace {

constexpr Index stencil_points = 8;

// The implicit equation e(x') - a(x) = 0, and the solves with shift e - a.
struct Equation {
  Action e;
  Action a;
  std::function<Block(double shift, const BlockView&)> solve;
};

// A TS whose vector holds the rows of a block.
class BlockStepper {
 public:
  BlockStepper(MPI_Comm comm, Equation equation, Index rows, Index columns)
      : equation_(std::move(equation)), rows_(rows), columns_(columns) {
    jacobian_ = symmetric_operator(comm, rows * columns, [this](const BlockView& flat) {
      return flatten(shift_ * equation_.e(fold(flat.data())) - equation_.a(fold(flat.data())));
    });
    check(MatCreateVecs(jacobian_, state_.out(), nullptr));
    check(TSCreate(comm, ts_.out()));
    check(TSSetProblemType(ts_, TS_LINEAR));
    check(TSSetType(ts_, TSROSW));
    check(TSRosWSetType(ts_, TSROSW4L));  // order 4 and L-stable, with one factor
    check(TSSetIFunction(ts_, nullptr, residual, this));
    check(TSSetIJacobian(ts_, jacobian_, jacobian_, note_shift, this));

    // -ksp_type and -pc_type are for the block solver inside, not for the shell around it.
    SNES nonlinear = nullptr;
    KSP linear = nullptr;
    TSAdapt adapt = nullptr;
    check(TSGetSNES(ts_, &nonlinear));
    check(SNESSetOptionsPrefix(nonlinear, "stage_"));
    check(TSSetFromOptions(ts_));
    check(SNESGetKSP(nonlinear, &linear));
    use_inverse(linear, [this](const BlockView& flat) {
      return flatten(equation_.solve(shift_, fold(flat.data())));
    });
    check(TSGetAdapt(ts_, &adapt));
    check(TSAdaptSetType(adapt, TSADAPTNONE));
    check(TSSetMaxTime(ts_, PETSC_MAX_REAL));
    check(TSSetMaxSteps(ts_, std::numeric_limits<PetscInt>::max() - 1));  // the maximum means unset
    check(TSSetExactFinalTime(ts_, TS_EXACTFINALTIME_STEPOVER));
    check(TSSetSolution(ts_, state_));
  }
  BlockStepper(const BlockStepper&) = delete;
  BlockStepper& operator=(const BlockStepper&) = delete;

  [[nodiscard]] TS ts() const { return ts_; }

  void advance(Block& states, double step) {
    write(state_, Eigen::Map<const Vector>(states.data(), states.size()));
    check(TSRestartStep(ts_));
    check(TSSetTimeStep(ts_, step));
    check(TSSetErrorIfStepFails(ts_, PETSC_TRUE));  // whatever the options say
    check(TSStep(ts_));
    PetscInt count = 0;
    double time = 0;
    check(TSGetStepNumber(ts_, &count));
    check(TSGetTime(ts_, &time));
    check(TSMonitor(ts_, count, time, state_));
    view(state_, [&](const auto& flat) { states = fold(flat.data()); });
  }

 private:
  [[nodiscard]] Eigen::Map<const Block> fold(const double* entries) const {
    return {entries, rows_, columns_};
  }

  static Block flatten(Block block) {
    block.resize(block.size(), 1);  // keeps the entries, as their number is the same
    return block;
  }

  static PetscErrorCode residual(TS /*ts*/, double /*t*/, Vec x, Vec rate, Vec f, void* context) {
    return guarded([&] {
      const auto& self = *static_cast<BlockStepper*>(context);
      Block result;
      view(x, [&](const auto& flat) { result = self.equation_.a(self.fold(flat.data())); });
      view(rate, [&](const auto& flat) {
        // A step begins with a rate of zero.
        if (any_rank(comm_of(x), !flat.isZero(0)))
          result -= self.equation_.e(self.fold(flat.data()));
      });
      result *= -1;
      write(f, Eigen::Map<const Vector>(result.data(), result.size()));
    });
  }

  static PetscErrorCode note_shift(TS /*ts*/, double /*t*/, Vec /*x*/, Vec /*rate*/, double shift,
                                   Mat /*jacobian*/, Mat /*preconditioner*/, void* context) {
    static_cast<BlockStepper*>(context)->shift_ = shift;
    return PetscErrorCode{};
  }

  Equation equation_;
  Index rows_;
  Index columns_;
  double shift_ = 0;
  OwnedMat jacobian_;
  OwnedVec state_;
  Owned<TS, TSDestroy> ts_;
};

// Tries the chosen scheme on 3 x' = -3 x. Some of PETSc's ignore the mass matrix without a word.
// Returns the result of a long step, which tells one scheme from another.
double require_sound_scheme(MPI_Comm comm) {
  const auto times = [](double factor) {
    return [factor](const BlockView& x) -> Block { return factor * x; };
  };
  BlockStepper scalar(
      comm,
      {times(3), times(-3),
       [](double shift, const BlockView& x) -> Block { return x / (3 * shift + 3); }},
      1, 1);
  check(TSMonitorCancel(scalar.ts()));
  const auto after = [&](double step) {
    Block x = Block::Ones(1, 1);
    scalar.advance(x, step);
    return x(0, 0);
  };
  TSType type = nullptr;
  check(TSGetType(scalar.ts(), &type));
  const std::array<std::string_view, 5> one_step{TSROSW, TSBEULER, TSCN, TSTHETA, TSARKIMEX};
  bool sound = std::ranges::find(one_step, type) != one_step.end();
  try {
    sound = sound && std::abs(after(0.01) - std::exp(-0.01)) < 1e-4 && std::abs(after(1e6)) <= 1 &&
            std::abs(after(0.01) - std::exp(-0.01)) < 1e-4;
  } catch (const ComputeError&) {
    sound = false;
  }
  if (!sound) {
    throw InputError(
        "-ts_type {} cannot be used as set: the adjoint needs an implicit, A-stable, one-step "
        "scheme that honours a mass matrix, such as rosw (the default), beuler, cn, or arkimex "
        "with -ts_arkimex_type l2",
        type);
  }
  return after(1);
}

Digest& add_sweep(Digest& digest, const System& system, double scheme, const TimeGrid& grid) {
  return digest.add(system.a).add(system.e).add(system.sensors.local).add(scheme).add(grid.times());
}

}  // namespace

TimeGrid::TimeGrid(double first, double last, Index per_doubling, double longest) {
  double step = std::min(first / static_cast<double>(per_doubling), longest);
  for (double from = 0, taken = 0; times_.back() < last * (1 - 1e-12);) {
    if (times_.back() > (2 * static_cast<double>(per_doubling) - 0.5) * step &&
        2 * step <= longest) {
      from = times_.back();
      taken = 0;
      step *= 2;
    }
    steps_.push_back(step);
    times_.push_back(from + ++taken * step);
  }
}

TimeGrid::TimeGrid(std::vector<double> times) : times_(std::move(times)) {
  for (std::size_t i = 1; i < times_.size(); ++i) steps_.push_back(times_[i] - times_[i - 1]);
}

TimeGrid::Stencil TimeGrid::stencil(double t) const {
  const Index count = std::min(stencil_points, std::ssize(times_));
  const Index next = std::ranges::lower_bound(times_, t) - times_.begin();
  Stencil result{std::clamp<Index>(next - count / 2, 0, std::ssize(times_) - count),
                 Vector::Ones(count)};
  const double* const nodes = &times_[result.first];
  for (Index i = 0; i < count; ++i) {
    for (Index j = 0; j < count; ++j) {
      if (j != i) result.weights[i] *= (t - nodes[j]) / (nodes[i] - nodes[j]);
    }
  }
  return result;
}

Response response_of(const TimeGrid& grid, History history) {
  const Index columns = history.front().cols();
  return {[grid, outputs = std::make_shared<const History>(std::move(history))](double t) {
            const auto [first, weights] = grid.stencil(t);
            Matrix sum = weights[0] * (*outputs)[first];
            for (Index i = 1; i < weights.size(); ++i) sum += weights[i] * (*outputs)[first + i];
            return sum;
          },
          columns, 1e-11};
}

class Stepper::Sweep : public BlockStepper {
 public:
  Sweep(Stepper& owner, Index columns, bool transposed)
      : BlockStepper(owner.system_.comm(), equation(owner, transposed && !owner.system_.symmetric),
                     owner.system_.rest.size(), columns) {}

 private:
  static Equation equation(Stepper& owner, bool transposed) {
    const auto times = [transposed](Mat matrix) {
      return [=](const BlockView& x) {
        return transposed ? multiply_transpose(matrix, x) : multiply(matrix, x);
      };
    };
    return {times(owner.system_.e), times(owner.system_.a),
            [&owner, transposed](double shift, const BlockView& x) {
              const Solver& solver = owner.solver(shift);
              return transposed ? solver.solve_transpose(x) : solver.solve(x);
            }};
  }
};

Stepper::Stepper(const System& system)
    : system_(system),
      pencil_(resolvent_pencil(system)),
      scheme_(require_sound_scheme(system.comm())) {}

const Solver& Stepper::solver(double shift) {
  auto known = factors_.lower_bound(shift * (1 - 1e-13));
  if (known == factors_.end() || known->first > shift * (1 + 1e-13)) {
    known = factors_.emplace(shift, Factor{pencil_.solver(shift)}).first;
  }
  known->second.used = true;
  return *known->second.solver;
}

void Stepper::forget_unused_factors() {
  std::erase_if(factors_, [](const auto& entry) { return !entry.second.used; });
}

History Stepper::forward(const TimeGrid& grid, const BlockView& states) {
  for (auto& [shift, factor] : factors_) factor.used = false;
  const Index sensors = system_.sensors.count();
  Matrix all(sensors * (grid.steps() + 1), states.cols());
  for (Index first = 0; first < states.cols(); first += block_width) {
    Block some = states.middleCols(first, std::min(block_width, states.cols() - first));
    const StageInputs inputs = [&](Digest& digest) {
      add_sweep(digest, system_, scheme_, grid)
          .add("forward")
          .add(states.middleCols(first, some.cols()));
    };
    Block outputs;
    checkpointed(system_.comm(), inputs, {&outputs}, [&] {
      outputs.resize(all.rows(), some.cols());
      Sweep sweep(*this, some.cols(), false);
      for (Index i = 0; i <= grid.steps(); ++i) {
        if (i > 0) sweep.advance(some, grid.step(i - 1));
        outputs.middleRows(i * sensors, sensors) = system_.sensors.apply(MPI_COMM_SELF, some);
      }
    });
    all.middleCols(first, some.cols()) = outputs;
  }
  sum_in_place(system_.comm(), all);
  History history;
  for (Index i = 0; i <= grid.steps(); ++i)
    history.emplace_back(all.middleRows(i * sensors, sensors));
  return history;
}

Block Stepper::adjoint(const TimeGrid& grid, const History& loads) {
  if (sensor_states_.cols() == 0) {
    sensor_states_ = make_solver(system_.e, system_.definite_e ? Structure::positive_definite
                                                               : Structure::general)
                         ->solve_transpose(system_.sensors.columns(0, system_.sensors.count()));
    // The inverse of a mass matrix decays into subnormal numbers, which are slow.
    const double largest = max_over(
        system_.comm(), sensor_states_.size() > 0 ? sensor_states_.cwiseAbs().maxCoeff() : 0);
    sensor_states_ = (sensor_states_.array().abs() > 1e-100 * largest).select(sensor_states_, 0);
  }
  Block result(sensor_states_.rows(), loads.front().cols());
  for (Index first = 0; first < result.cols(); first += block_width) {
    Block some = Block::Zero(result.rows(), std::min(block_width, result.cols() - first));
    const auto load_at = [&](Index i) -> Block { return loads[i].middleCols(first, some.cols()); };
    const StageInputs inputs = [&](Digest& digest) {
      add_sweep(digest, system_, scheme_, grid).add("adjoint");
      for (Index i = 0; i <= grid.steps(); ++i) digest.add(load_at(i));
    };
    checkpointed(system_.comm(), inputs, {&some}, [&] {
      Sweep sweep(*this, some.cols(), true);
      for (Index i = grid.steps(); i >= 0; --i) {
        const Block load = load_at(i);
        if (!load.isZero(0)) add_product(some, sensor_states_, load);
        if (i > 0) sweep.advance(some, grid.step(i - 1));
      }
    });
    result.middleCols(first, some.cols()) = some;
  }
  return result;
}

}  // namespace backcast
