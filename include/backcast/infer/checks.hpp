#pragma once

#include <string>
#include <vector>

#include "backcast/infer/robust.hpp"

// Whether the readings bear the model out, and how much they told. Nothing here communicates.
namespace backcast {

enum class Verdict { fits, too_large, too_small, untested };

/// The size of some residuals, against what the stated noise would leave of itself after the fit.
struct Scatter {
  Index readings = 0;
  double freedom = 0;  ///< the readings less the degrees of freedom that the fit took from them
  double ratio = 1;    ///< the noise that they suggest, over the stated noise
  double p_value = 1;  ///< of a ratio so far from 1, on either side
  Verdict verdict = Verdict::untested;
};

/// A reading too far from its prediction to be noise.
struct Suspect {
  Index reading;
  double time;
  Index sensor;
  double residual;
  double deviations;  ///< the residual over the noise's standard deviation
};

struct Finding {
  std::string text;  ///< a sentence or two in plain words
  bool warns = true;
};

struct Checks {
  bool robust = false;  ///< the noise is Laplacian, and the scatters leave the suspects out
  Scatter overall;
  std::vector<Scatter> sensors;
  Scatter prior;                  ///< likewise for the mean's departure from the prior mean
  std::vector<Suspect> suspects;  ///< the worst first

  double signal_freedom = 0;    ///< how many numbers the readings determine
  double information_gain = 0;  ///< half the log of the ratio of determinants, in nats
  std::optional<double> log_evidence;

  /// Whether nothing is flagged but the suspects that Laplacian noise withstands.
  [[nodiscard]] bool passed() const;

  /// That on the residuals overall, and then one for each thing amiss.
  [[nodiscard]] std::vector<Finding> findings(const std::vector<std::string>& names) const;
};

/// Of the exact posterior under Gaussian noise. The timeline is the solution's.
Checks check_gaussian(const Solution& solution, const Timeline& timeline);

Checks check_robust(const RobustPosterior& posterior, const Observations& observations);

}  // namespace backcast
