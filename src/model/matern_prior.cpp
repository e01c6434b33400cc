#include "backcast/model/matern_prior.hpp"

#include <fmt/format.h>

#include <cmath>
#include <limits>
#include <numbers>

#include "backcast/fem/assembly.hpp"
#include "backcast/linalg/block.hpp"
#include "backcast/model/power_prior.hpp"
#include "backcast/petsc/ledger.hpp"

namespace backcast {
namespace {

double smoothness(const Matern& matern, int dimension) { return matern.exponent - dimension / 2.0; }

double wavenumber(const Matern& matern, int dimension) {
  return std::sqrt(8 * smoothness(matern, dimension)) / matern.length;
}

// The scale of the power prior that has the wanted variance in an endless body.
double scale_of(const Matern& matern, int dimension) {
  const double ratio =
      std::exp(std::lgamma(matern.exponent) - std::lgamma(smoothness(matern, dimension)));
  const double width = std::sqrt(4 * std::numbers::pi) / wavenumber(matern, dimension);
  return matern.std * std::sqrt(ratio * std::pow(width, dimension));
}

// 1 - Laplacian / kappa^2, with du/dn = -kappa (2 nu)^-0.6 u. At a flat wall that is exact for
// nu = 1/2. Up to nu = 5 it fits, within 4%, the coefficient that keeps the standard deviation
// most nearly level in a quarter plane.
Diffusion matern_operator(const std::shared_ptr<const Space>& space,
                          const std::shared_ptr<const Numbering>& all, const Matern& matern) {
  const MeshTags& tags = space->mesh().tags();
  const double reach = std::pow(wavenumber(matern, space->dimension()), -2);
  const double transfer =
      std::sqrt(reach) * std::pow(2 * smoothness(matern, space->dimension()), -0.6);
  Scalars robin;
  for (const int outside : tags.exterior) robin.push_back({outside * transfer});
  const Form mass = mass_form(*space, Scalars(tags.regions.count, {1}));
  const Form whole =
      mass + surface_form(*space, robin) +
      stiffness_form(*space, Tensors(tags.regions.count, {reach * Eigen::Matrix3d::Identity()}));
  const auto noise = [&](const Form& form) {
    return [space, all, form](const Random& random, Share draws) {
      return draw_noise(*space, *all, form, random, draws);
    };
  };
  std::vector<OwnedMat> matrices = assemble(*space, *all, {whole, mass});
  return {.stiffness = std::move(matrices[0]),
          .mass = std::move(matrices[1]),
          .stiffness_noise = noise(whole),
          .mass_noise = noise(mass),
          .dimension = space->dimension()};
}

// A prior on all nodes, seen at the unknowns.
class MaternPrior final : public Prior {
 public:
  MaternPrior(const std::shared_ptr<const Space>& space, const Matern& matern)
      : comm_(space->comm()),
        all_(std::make_shared<Numbering>(space->number_all_nodes())),
        unknowns_(space->places_of_unknowns(*all_)),
        field_(matern_operator(space, all_, matern), scale_of(matern, space->dimension()),
               matern.exponent) {}

  [[nodiscard]] Mat metric() const override { return field_.metric(); }
  [[nodiscard]] Block root(const BlockView& white) const override {
    return field_.root(white)(unknowns_, Eigen::all);
  }
  [[nodiscard]] Block root_transpose(const BlockView& dual) const override {
    return field_.root_transpose(extend(dual));
  }
  [[nodiscard]] Block apply(const BlockView& dual) const override {
    return field_.apply(extend(dual))(unknowns_, Eigen::all);
  }
  [[nodiscard]] Block white_noise(const Random& random, Share draws) const override {
    return field_.white_noise(random, draws);
  }

  [[nodiscard]] std::optional<Variance> variance(double tolerance) const override {
    std::optional<Variance> result = field_.variance(tolerance);
    if (!result) return result;
    result->values = Vector(result->values(unknowns_));
    double least = std::numeric_limits<double>::infinity();
    double most = 0;
    for (const double value : result->values) {
      least = std::min(least, value);
      most = std::max(most, value);
    }
    note(fmt::format("The Matern prior's standard deviation is from {:.3g} to {:.3g} at the nodes.",
                     std::sqrt(min_over(comm_, least)), std::sqrt(max_over(comm_, most))));
    return result;
  }

 private:
  [[nodiscard]] Block extend(const BlockView& dual) const {
    Block whole = Block::Zero(all_->count(), dual.cols());
    whole(unknowns_, Eigen::all) = dual;
    return whole;
  }

  MPI_Comm comm_;
  std::shared_ptr<const Numbering> all_;
  std::vector<PetscInt> unknowns_;
  PowerPrior field_;
};

// The unit vector of the unknown whose misfit is least.
Block pick_unknown(MPI_Comm comm, const Vector& misfit) {
  Index best = 0;
  const double mine =
      misfit.size() > 0 ? misfit.minCoeff(&best) : std::numeric_limits<double>::infinity();
  const int winner = max_over(comm, mine == min_over(comm, mine) ? rank_of(comm) : 0);
  Block unit = Block::Zero(misfit.size(), 1);
  if (rank_of(comm) == winner) unit(best, 0) = 1;
  return unit;
}

// Measures the covariance of the middle of the body with a node one length away.
void note_achieved(const Prior& prior, const Space& space, const Matern& matern) {
  MPI_Comm comm = space.comm();
  const Block points = space.coordinates();
  const auto distances = [&](const Matrix& from) -> Vector {
    return (points.rowwise() - from.row(0)).rowwise().norm();
  };
  const Matrix mean = inner(comm, Block::Ones(points.rows(), 1), points) / space.unknowns().total;
  Block pair(points.rows(), 2);
  pair.col(0) = pick_unknown(comm, distances(mean));
  const Matrix middle = inner(comm, pair.leftCols(1), points);
  pair.col(1) = pick_unknown(comm, (distances(middle).array() - matern.length).abs());
  const double apart = (inner(comm, pair.rightCols(1), points) - middle).norm();

  const Matrix covariance = inner(comm, pair, prior.apply(pair));
  const double nu = smoothness(matern, space.dimension());
  const double x = wavenumber(matern, space.dimension()) * apart;
  const double ideal =
      x > 0 ? 2 * std::pow(x / 2, nu) * std::cyl_bessel_k(nu, std::min(x, 700.0)) / std::tgamma(nu)
            : 1;
  note(fmt::format(
      "The Matern prior achieves a standard deviation of {:.3g} (for {:.3g}) at the middle of the "
      "mesh, and a correlation of {:.2f} (for {:.2f}) at a distance of {:.3g}.",
      std::sqrt(covariance(0, 0)), matern.std,
      covariance(0, 1) / std::sqrt(covariance(0, 0)) / std::sqrt(covariance(1, 1)), ideal, apart));
}

}  // namespace

std::unique_ptr<Prior> make_matern_prior(const std::shared_ptr<const Space>& space,
                                         const Matern& matern) {
  if (!(matern.std > 0 && matern.length > 0 && std::isfinite(matern.std * matern.length))) {
    throw InputError("-prior_std and -prior_length must both be positive");
  }
  require_trace_class(matern.exponent, space->dimension());
  auto prior = std::make_unique<MaternPrior>(space, matern);
  note_achieved(*prior, *space, matern);
  return prior;
}

}  // namespace backcast
