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
      : problem_(problem), prior_(problem), outputs_(problem.system.sensors.count(), 0) {}

  std::optional<Projection> next() override {
    Eigenbasis& modes = *problem_.modes;
    const Diffusion& diffusion = *problem_.diffusion;
    const double bound = eigenvalue_for(problem_, decay_);
    decay_ += decay_step;
    const Index known = outputs_.cols();
    // Successive projections must differ by a fair share for their gap to mean anything.
    const Index least = std::min(known + std::max<Index>(8, known / 10), modes.unknowns());
    const double expected = std::max(weyl_count(diffusion, bound), static_cast<double>(least));
    if (std::min(expected, static_cast<double>(modes.unknowns())) > most_modes) return std::nullopt;
    modes.extend(std::max(least, modes.count_below(bound)));

    modes.vectors().for_each_block([&](Index first, const Block& block) {
      if (first < known) return;
      for (Index j = 0; j < block.cols(); j += block_width) {
        prior_.add(multiply(problem_.system.e,
                            block.middleCols(j, std::min(block_width, block.cols() - j))));
      }
      outputs_ = beside(outputs_, problem_.system.sensors.apply(problem_.comm(), block));
    });
    const Index count = modes.count();
    const Vector poles =
        -(diffusion.diffusivity * modes.values().array() + diffusion.decay.value());
    return prior_.project(modes.vectors(), Matrix::Identity(count, count),
                          {poles.asDiagonal(), outputs_});
  }

  [[nodiscard]] std::string remedy() const override {
    return fmt::format(
        "the first reading is so early that it depends on more than {} modes; use -propagator "
        "krylov",
        most_modes);
  }

 private:
  const Problem& problem_;
  PriorRestriction prior_;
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
