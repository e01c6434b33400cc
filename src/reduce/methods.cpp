#include "backcast/reduce/methods.hpp"

#include "backcast/petsc/ledger.hpp"

namespace backcast {

std::optional<std::string> obstacle(Method method, const Projection& projection) {
  if ((method == Method::btq || method == Method::pdbt) && !projection.dynamics->is_stable()) {
    return fmt::format(
        "the system is not stable (an eigenvalue has real part {:.3g}), so it has no Gramian over "
        "all time; tlbt and bth handle it",
        projection.dynamics->abscissa());
  }
  return std::nullopt;
}

Matrix observability_factor(Method method, const Projection& projection,
                            const Observations& observations, const Information& information) {
  if (!uses_gramian(method)) return information.factor;
  const Phase phase("gramians");
  const auto& [a, c] = *projection.dynamics;
  return gramian_factor({a, observations.all_sensors().whiten(c)},
                        method == Method::tlbt ? observations.last_time() : INFINITY);
}

Matrix reachability_factor(Method method, const Projection& projection) {
  if (method != Method::pdbt) return projection.prior_root;
  const Phase phase("gramians");
  return gramian_factor({projection.dynamics->a.transpose(), projection.prior_root.transpose()})
      .transpose();
}

}  // namespace backcast
