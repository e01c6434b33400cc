#include "adopt.hpp"
#include "backcast/model/factor_prior.hpp"
#include "backcast/model/mat_prior.hpp"
#include "backcast/model/power_prior.hpp"
#include "backcast/propagate/poles.hpp"

namespace backcast {
namespace {

constexpr int most_terms = 20'000;

// Draws from N(0, M) without the cells that M was assembled from. Scaled to S, with a spectrum in
// (0, 1], a mass matrix is so well conditioned that the binomial series of its root serves.
NoiseSource noise_of(Mat mass) {
  return [mass](const Random& random, Share draws) -> Block {
    const MPI_Comm comm = comm_of(mass);
    const SparseRows rows = local_rows(mass);
    const Vector root = (rows.cwiseAbs() * Vector::Ones(rows.cols())).cwiseSqrt();
    const Vector scale = root.cwiseInverse();
    Block term = random.normal_block(owned_rows(mass), draws);
    Block sum = term;
    for (int order = 1; max_over(comm, term.lpNorm<Eigen::Infinity>()) > 1e-11; ++order) {
      if (order == most_terms)
        throw InputError("the prior's M is too ill-conditioned to be a mass matrix");
      term -= scale.asDiagonal() * multiply(mass, Block(scale.asDiagonal() * term));
      term *= (order - 1.5) / order;
      sum += term;
    }
    return root.asDiagonal() * sum;
  };
}

}  // namespace

std::unique_ptr<Prior> adopt_prior(const PowerCovariance& covariance, const System& system) {
  const auto& [scale, exponent, k, m] = covariance;
  if (!(scale > 0 && std::isfinite(scale) && exponent > 0 && exponent <= 20))
    throw InputError("the prior needs a positive scale, and a positive exponent of at most 20");
  Diffusion diffusion{
      .stiffness = adopt_square(system.a, k != nullptr ? k : system.a, "the prior's K"),
      .mass = adopt_square(system.a, m != nullptr ? m : system.e, "the prior's M")};
  if (is_shell(diffusion.stiffness) || is_shell(diffusion.mass))
    throw InputError(
        "a PowerCovariance needs assembled k and m; for shells use a FactoredCovariance");
  if (!is_symmetric(diffusion.stiffness) || !is_symmetric(diffusion.mass))
    throw InputError(
        "a PowerCovariance needs symmetric k and m; with advection, give the diffusion as k");
  if (k == nullptr) diffusion.stiffness = negated(diffusion.stiffness);
  if (k == nullptr && m == nullptr && system.symmetric) diffusion.decay = 0;
  diffusion.mass_noise = noise_of(diffusion.mass);
  auto prior = std::make_unique<PowerPrior>(diffusion, scale, exponent);
  try {
    if (!is_evidently_definite(diffusion.mass)) throw SingularMatrix("M is no mass matrix");
    (void)prior->apply(Block::Ones(system.rest.size(), 1));
  } catch (const SingularMatrix& error) {
    throw InputError(
        "a PowerCovariance needs positive definite k and m; for an insulated body, add a multiple "
        "of M to k ({})",
        error.what());
  }
  return prior;
}

std::unique_ptr<Prior> adopt_prior(const FactoredCovariance& covariance, const System& system) {
  const MPI_Comm comm = system.comm();
  Mat factor = covariance.factor;
  require_usable(comm, factor, "the prior's factor");
  if (any_rank(comm, owned_rows(factor).count != system.rest.size()))
    throw InputError("the rows of the prior's factor must be laid out like those of A");
  if (covariance.variance != nullptr) {
    Vector values = adopt_state(system.a, covariance.variance, "the prior's variance");
    if (any_rank(comm, (values.array() < 0).any()))
      throw InputError("the prior's variance is negative");
    return std::make_unique<MatPrior>(factor, std::move(values));
  }
  if (is_shell(factor)) return std::make_unique<MatPrior>(factor, std::nullopt);
  const SparseRows rows = local_rows(factor);
  if (!any_rank(comm, 2 * rows.nonZeros() < rows.size()))
    return std::make_unique<FactorPrior>(comm, Block(rows));
  return sparse_factor_prior(comm, rows);
}

}  // namespace backcast
