#include "backcast/propagate/modal.hpp"

#include <numbers>

#include "backcast/linalg/dense.hpp"
#include "backcast/petsc/ledger.hpp"
#include "backcast/propagate/galerkin.hpp"

namespace backcast {
namespace {

// Modes are taken by how far they decay before the first reading, in units of e.
constexpr double first_decay = 4;
constexpr double decay_step = 1;
constexpr double most_modes = 8000;

std::optional<std::string_view> obstacle(const Problem& problem, const Demand& demand) {
  if (problem.diffusion == nullptr || !problem.modes) return "it needs a mesh";
  if (!problem.diffusion->decay) return "with advection the modes are coupled";
  if (demand.gramian) return "a Gramian from time 0 depends on every mode";
  const std::vector<double>& times = problem.observations.readings().times;
  if (times.empty() || times.front() == 0) return "a reading at time 0 depends on every mode";
  return std::nullopt;
}

double eigenvalue_for(const Problem& problem, double decay) {
  return decay / (problem.diffusion->diffusivity * problem.observations.first_time());
}

double weyl_count(const Diffusion& diffusion, double bound) {
  const double half = diffusion.dimension / 2.0;
  return diffusion.volume * std::pow(bound / (4 * std::numbers::pi), half) / std::tgamma(half + 1);
}

class Modal final : public Propagator {
 public:
  explicit Modal(const Problem& problem)
      : problem_(problem), prior_(problem), basis_(problem.comm(), problem.prior_mean.size()),
        outputs_(problem.system.sensors.count(), 0) {}

  std::optional<Projection> next() override {
    Eigenbasis& modes = *problem_.modes;
    const Diffusion& diffusion = *problem_.diffusion;
    const double bound = eigenvalue_for(problem_, decay_);
    decay_ += decay_step;
    const Index known = basis_.count();
    const Index least = std::min(known + 8, modes.unknowns());
    if (std::min<double>(std::max<double>(weyl_count(diffusion, bound), least), modes.unknowns()) > most_modes) return std::nullopt;
    modes.extend_to(bound);
    modes.extend(least);
    const Index count = modes.whole_clusters(std::max(least, modes.count() - count_above(modes.values(), bound)));

    Block added = modes.vectors().middle(known, count - known);
    prior_.add(multiply(problem_.system.e, added));
    outputs_ = beside(outputs_, problem_.system.sensors.apply(problem_.comm(), added));
    basis_.append(std::move(added));
    const Vector poles = -(diffusion.diffusivity * modes.values().head(count).array() + diffusion.decay.value());
    return prior_.project(basis_, Matrix::Identity(count, count), {poles.asDiagonal(), outputs_});
  }

  [[nodiscard]] std::string remedy() const override {
    return fmt::format("the first reading is so early that it depends on more than {} modes; use -propagator krylov", most_modes);
  }

 private:
  const Problem& problem_;
  PriorRestriction prior_;
  Columns basis_;
  Matrix outputs_;
  double decay_ = first_decay;
};

}  // namespace

double modes_needed(const Problem& problem, const Demand& demand) {
  if (obstacle(problem, demand)) return INFINITY;
  return weyl_count(*problem.diffusion, eigenvalue_for(problem, demand.posterior ? 9 : 6));
}

std::unique_ptr<Propagator> modal_propagator(const Problem& problem, const Demand& demand) {
  if (const auto reason = obstacle(problem, demand)) {
    throw InputError("-propagator modal does not apply: {}; use -propagator krylov", *reason);
  }
  return std::make_unique<Modal>(problem);
}

}  // namespace backcast
