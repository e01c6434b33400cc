#pragma once

#include "backcast/infer/analysis.hpp"
#include "backcast/infer/gibbs.hpp"
#include "backcast/infer/state.hpp"

// The posterior when a log's noise is Laplacian, which withstands spikes.
namespace backcast {

/// The Gaussian problem to analyse in place of the Laplacian one. Its noise has the same Fisher
/// information, which takes half the variance. It has no values: a reading's pull is bounded, so
/// a spike needs no more of the projection or the rank than any other reading.
/// Refuses correlated noise. It must outlive the analysis made from it.
Observations gaussian_stand_in(const Observations& observations);

/// In the coordinates z of a projection.
struct RobustPosterior {
  Update update;
  Vector map;
  double duality_gap = 0;
  GibbsResult chains;  ///< along update.directions
  Vector residuals;    ///< each reading less the method's prediction from the mean
  Vector leverages;    ///< the variance of that prediction, over the noise's

  /// Nearly independent draws, less the mean, for Sampler::complete.
  [[nodiscard]] Matrix departures(Index count) const {
    return chains.spaced_draws(count).colwise() - chains.mean;
  }
};

/// solution and reduction are those of the stand-in; the timeline has the real readings.
/// Collective.
RobustPosterior robust_posterior(MPI_Comm comm, const Solution& solution,
                                 const Reduction& reduction, const Timeline& timeline,
                                 double tolerance, const GibbsSettings& settings);

}  // namespace backcast
