#pragma once

#include <map>
#include <span>
#include <utility>
#include <vector>

#include "backcast/model/observations.hpp"
#include "backcast/propagate/dynamics.hpp"

namespace backcast {

/// The whitened forward map G and data y, up to an orthogonal map of the readings:
/// |G x - y|^2 = |factor x - data|^2.
struct Information {
  Matrix factor;
  Vector data;
};

/// Applies small systems to a log of any length. A response is a polynomial on each of a few
/// panels in time, so a panel's readings condense to a few rows, once and for all responses.
/// Nothing here communicates.
class Timeline {
 public:
  /// values has one entry per reading, or none.
  explicit Timeline(const Observations& observations, Vector values = {});

  [[nodiscard]] const Observations& observations() const { return *observations_; }
  [[nodiscard]] const Vector& values() const { return values_; }

  /// The factor has the columns of all the responses side by side.
  [[nodiscard]] Information condense(std::span<const Response> responses) const;
  [[nodiscard]] Information condense(const Response& response) const {
    return condense(std::span(&response, 1));
  }

  /// Visits rows of the response, one for each of some sensors and not whitened. A sensor's rows
  /// are those of its readings up to an orthogonal map, and few.
  void for_each_condensed(
      const Response& response,
      const std::function<void(std::span<const Index> sensors, const Matrix& rows)>& visit) const;

  /// The response at each reading, not whitened.
  [[nodiscard]] Matrix predict(const Response& response) const;

 private:
  struct Panel;

  // A pattern's readings on a panel: weights on the panel's nodes, and the values to match.
  struct Channel {
    const Observations::Pattern* pattern;
    Matrix weights;
    Matrix values;
  };

  void for_each_panel(std::span<const Response> responses,
                      const std::function<void(const Panel&)>& visit) const;
  [[nodiscard]] std::vector<Channel> channels(const Panel& panel) const;
  void for_each_channel(std::span<const Response> responses,
                        const std::function<void(const Panel&, const Channel&)>& visit) const;

  const Observations* observations_;
  Vector values_;
  mutable std::map<std::pair<Index, Index>, std::vector<Channel>> condensed_;
};

}  // namespace backcast
