#include "backcast/propagate/fisher.hpp"

#include "backcast/linalg/dense.hpp"
#include "backcast/petsc/ledger.hpp"
#include "backcast/propagate/pencil_solver.hpp"
#include "backcast/propagate/timeline.hpp"

namespace backcast {
namespace {

constexpr Index first_steps = 8;  // per doubling of the time
constexpr Index witnesses = 8;    // draws that measure what the directions miss

// H is known to about this share of its largest value times the largest one not deflated.
constexpr double resolution = 1e-11;

History joined(History left, const History& right) {
  for (std::size_t i = 0; i < left.size(); ++i) left[i] = beside(left[i], right[i]);
  return left;
}

class Fisher final : public Propagator {
 public:
  Fisher(const Problem& problem, const Demand& demand)
      : problem_(problem),
        demand_(demand),
        control_(StepControl::from_options()),
        timeline_(problem.observations),
        stepper_(std::make_shared<Stepper>(problem.system)),
        pencil_(problem.prior) {}

  std::optional<Projection> next() override {
    const Observations& observations = problem_.observations;
    const double refinement = std::exp2(level_++);
    const double first = control_.held ? INFINITY : observations.first_time();
    if (observations.last_time() / control_.longest * refinement >
        static_cast<double>(control_.most_steps)) {
      return std::nullopt;
    }
    const TimeGrid grid(first, observations.last_time(),
                        first_steps * static_cast<Index>(refinement),
                        control_.longest / refinement);
    if (grid.steps() > control_.most_steps) return std::nullopt;
    progress(fmt::format("time stepping with {} steps", grid.steps()));

    History history = forward(grid, pencil_.vectors().middle(0, pencil_.vectors().count()));
    stepper_->forget_unused_factors();
    for (bool stuck = false;;) {
      const Vector values = singular_values(timeline_.condense(response_of(grid, history)).factor);
      if (control_.held && level_ > 1) break;  // this grid only measures the error of the first
      unseen_ = signal(grid, pencil_.draw_remainder(witnesses));
      const double allowed = allowed_remainder(values);
      if (stuck || any_rank(problem_.comm(), unseen_ <= allowed)) break;
      if (control_.held && demand_.rank && values.size() > 1) break;
      const Block more = pencil_.find_more(hessian(grid), batch(values, allowed),
                                           0.1 * demand_.tolerance, 0.01 * allowed * allowed);
      stuck = more.cols() == 0;
      history = joined(std::move(history), forward(grid, more));
    }
    return project(grid, std::move(history));
  }

  [[nodiscard]] std::string remedy() const override {
    return fmt::format(
        "the time steps were limited to {} (-ts_max_steps); use a -ts_type of higher order, "
        "-propagator krylov, or a looser -tol",
        control_.most_steps);
  }

 private:
  [[nodiscard]] Block no_states() const { return Block::Zero(problem_.prior_mean.size(), 0); }

  History forward(const TimeGrid& grid, const BlockView& states) {
    const Phase phase("time stepping");
    return stepper_->forward(grid, states);
  }

  // The root mean square, over the states, of the norm of their whitened readings.
  double signal(const TimeGrid& grid, const BlockView& states) {
    return timeline_.condense(response_of(grid, forward(grid, states))).factor.norm() /
           std::sqrt(states.cols());
  }

  // A remainder R moves the mean by about |R| standard deviations, and each tau^2 by |R|^2.
  [[nodiscard]] double allowed_remainder(const Vector& values) const {
    const double floor = resolution * values.norm();
    if (demand_.rank && !demand_.dynamics) {
      const double last = *demand_.rank <= values.size() ? values[*demand_.rank - 1] : 0;
      return std::max(floor, std::sqrt(demand_.tolerance) * last);
    }
    // A reduced model feels its last directions through the dynamics too.
    return std::max(floor, (demand_.dynamics && !demand_.rank ? 0.004 : 0.4) * demand_.tolerance);
  }

  // How many more directions to ask for, by the rate at which the values have been falling.
  [[nodiscard]] Index batch(const Vector& values, double allowed) const {
    const Index known = pencil_.vectors().count();
    if (known == 0) return demand_.rank.value_or(32);
    const double rate = std::log(values[known / 2] / values[known - 1]) / std::ceil(known / 2.0);
    const double needed = std::log(unseen_ / allowed) / rate;
    return static_cast<Index>(needed < 64 ? std::max(4.0, needed) : 64);
  }

  // The Fisher information: forward, weigh by the noise, and back.
  Action hessian(const TimeGrid& grid) {
    return [this, &grid](const BlockView& states) {
      const Phase phase("time stepping");
      return multiply_transpose(problem_.system.e,
                                back(*stepper_, grid, problem_.observations,
                                     response_of(grid, stepper_->forward(grid, states))));
    };
  }

  static Block back(Stepper& stepper, const TimeGrid& grid, const Observations& observations,
                    const Response& response) {
    const Matrix weighed = observations.weigh(Timeline(observations).predict(response));
    return stepper.adjoint(grid, spread_readings(grid, observations, weighed));
  }

  // The coordinates are those of the eigenvectors W of the pencil within the directions found,
  // and one more for the prior mean. The dual basis is H W / tau^2.
  Projection project(const TimeGrid& grid, History history) {
    const System& system = problem_.system;
    const Svd signal = svd(timeline_.condense(response_of(grid, history)).factor);
    Matrix rotation =
        signal.right.leftCols(count_above(signal.values, resolution * signal.values.norm()));
    broadcast(problem_.comm(), rotation);
    const Index count = rotation.cols();
    for (Matrix& outputs : history) outputs = product(outputs, rotation);
    const Response directions = response_of(grid, history);

    const Block departure(problem_.prior_mean - system.rest);
    const bool departs = any_rank(problem_.comm(), !departure.isZero(0));
    if (departs) history = joined(std::move(history), forward(grid, departure));
    const Index size = count + (departs ? 1 : 0);

    Projection result{
        .response = response_of(grid, std::move(history)),
        .start = Vector::Zero(size),
        .prior_root = Matrix::Identity(size, count),
        .lift = {rotation.rows() > 0 ? pencil_.vectors() : Columns(problem_.comm(), no_states()),
                 rotation},
        .steps = grid.times(),
        .unseen = unseen_};
    if (departs) result.start[count] = 1;
    result.adjoint = [stepper = stepper_, &observations = problem_.observations, grid, directions,
                      scale = Vector(signal.values.head(count).array().square().inverse())](
                         const Matrix& small) {
      return back(*stepper, grid, observations,
                  directions.to(scale.asDiagonal() * small.topRows(scale.size())));
    };
    if (demand_.dynamics) {
      const Block trial = result.lift.combine(Matrix::Identity(count, size));
      result.dynamics = {inner(problem_.comm(), result.adjoint(Matrix::Identity(size, size)),
                               multiply(system.a, trial)),
                         system.sensors.apply(problem_.comm(), trial)};
    }
    return result;
  }

  const Problem& problem_;
  Demand demand_;
  StepControl control_;
  Timeline timeline_;
  std::shared_ptr<Stepper> stepper_;
  PencilSolver pencil_;
  double unseen_ = 0;  // the signal that the directions miss
  int level_ = 0;
};

}  // namespace

History spread_readings(const TimeGrid& grid, const Observations& observations,
                        const Matrix& weights) {
  const Readings& readings = observations.readings();
  History loads(grid.steps() + 1, Matrix::Zero(observations.noise().std.size(), weights.cols()));
  for (std::size_t time = 0; time < readings.times.size(); ++time) {
    const TimeGrid::Stencil stencil = grid.stencil(readings.times[time]);
    for (Index i = readings.starts[time]; i < readings.starts[time + 1]; ++i) {
      for (Index j = 0; j < stencil.weights.size(); ++j) {
        loads[stencil.first + j].row(readings.sensor[i]) += stencil.weights[j] * weights.row(i);
      }
    }
  }
  return loads;
}

StepControl StepControl::from_options() {
  StepControl control;
  std::array<char, 64> adapt{};
  auto most = static_cast<PetscInt>(control.most_steps);
  check(PetscOptionsGetReal(nullptr, nullptr, "-ts_dt", &control.longest, nullptr));
  check(PetscOptionsGetInt(nullptr, nullptr, "-ts_max_steps", &most, nullptr));
  check(PetscOptionsGetString(nullptr, nullptr, "-ts_adapt_type", adapt.data(), adapt.size(),
                              nullptr));
  control.most_steps = most;
  control.held = adapt[0] != '\0' && std::isfinite(control.longest);
  if (!(control.longest > 0)) throw InputError("-ts_dt must be positive");
  if (adapt[0] != '\0' && std::string_view(adapt.data()) != TSADAPTNONE) {
    throw InputError(
        "-ts_adapt_type {} would make the steps depend on the state, and the map nonlinear; the "
        "steps already follow -tol",
        adapt.data());
  }
  return control;
}

std::unique_ptr<Propagator> ts_propagator(const Problem& problem, const Demand& demand) {
  if (demand.gramian) {
    throw InputError(
        "-propagator ts applies the Fisher information, so it serves -method olr, olru and bth; "
        "for the others use -propagator krylov");
  }
  return std::make_unique<Fisher>(problem, demand);
}

}  // namespace backcast
