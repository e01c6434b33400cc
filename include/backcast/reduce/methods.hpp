#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>

#include "backcast/propagate/timeline.hpp"
#include "backcast/reduce/balance.hpp"

namespace backcast {

enum class Method {
  olr,   ///< the optimal low-rank covariance and mean
  olru,  ///< that covariance, and the mean that Bayes' rule gives with it
  btq,   ///< balances the prior with the observability Gramian
  bth,   ///< the prior with the Fisher information
  tlbt,  ///< the prior with the time-limited Gramian
  pdbt,  ///< the Gramian that the prior drives with the observability Gramian
};
constexpr std::array<std::string_view, 6> method_names{"olr", "olru", "btq", "bth", "tlbt", "pdbt"};

constexpr std::string_view name_of(Method method) {
  return method_names[static_cast<std::size_t>(method)];
}

/// Whether the method replaces the dynamics by those of a reduced model.
constexpr bool reduces_dynamics(Method method) {
  return method != Method::olr && method != Method::olru;
}

/// Whether it balances with a Gramian, in place of the Fisher information.
constexpr bool uses_gramian(Method method) {
  return reduces_dynamics(method) && method != Method::bth;
}

/// Why the method cannot be used on this projection, if it cannot.
std::optional<std::string> obstacle(Method method, const Projection& projection);

/// The factor of the Gramian, or of the Fisher information, that the method balances.
Matrix observability_factor(Method method, const Projection& projection,
                            const Observations& observations, const Information& information);

/// The factor that it is balanced with.
Matrix reachability_factor(Method method, const Projection& projection);

}  // namespace backcast
