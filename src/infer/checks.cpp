#include "backcast/infer/checks.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <boost/math/special_functions/erf.hpp>
#include <boost/math/special_functions/gamma.hpp>

#include "backcast/infer/evidence.hpp"

namespace backcast {
namespace {

constexpr double false_alarms = 0.002;   // the chance that a test flags a correct model
constexpr double false_suspects = 0.01;  // the chance that pure noise has a suspect reading
constexpr double harmless_ratio = 1.1;   // a long log detects mismatches too small to matter
constexpr double faint_signal = 5e-5;    // leaves out directions that take 1e-4 of a degree
constexpr std::size_t most_named = 5;

// What the checks need to know of a law of unit variance.
struct Law {
  double square_variance;
  double (*exceeded)(double chance);  // by its absolute value
};
constexpr Law gaussian{
    2, [](double chance) { return std::numbers::sqrt2 * boost::math::erfc_inv(chance); }};
constexpr Law laplacian{5, [](double chance) { return -std::log(chance) / laplace_rate; }};

// The sum of squares has the mean `freedom`. It is compared with a scaled chi-square that is at
// least as wide, since the fit only narrows it.
Scatter judge(Index readings, double freedom, double squares, const Law& law, double level) {
  Scatter result{readings, std::max(freedom, 0.0)};
  if (!(freedom >= 1)) return result;
  result.ratio = std::sqrt(squares / freedom);
  const double shape = freedom / law.square_variance;
  const double value = std::min(squares / law.square_variance, 1e3 * shape + 1e3);
  result.p_value =
      2 * std::min(boost::math::gamma_p(shape, value), boost::math::gamma_q(shape, value));
  const bool matters = std::max(result.ratio, 1 / result.ratio) > harmless_ratio;
  result.verdict = result.p_value >= level || !matters ? Verdict::fits
                   : result.ratio > 1                  ? Verdict::too_large
                                                       : Verdict::too_small;
  return result;
}

// Sums over each sensor's readings.
struct Tally {
  explicit Tally(Index sensors)
      : readings(Eigen::ArrayX<Index>::Zero(sensors)),
        leverage(Vector::Zero(sensors)),
        squares(Vector::Zero(sensors)) {}

  void add(Index sensor, double deviations) {
    ++readings[sensor];
    squares[sensor] += deviations * deviations;
  }

  [[nodiscard]] std::vector<Scatter> judged(const Law& law) const {
    std::vector<Scatter> result;
    for (Index i = 0; i < readings.size(); ++i) {
      result.push_back(judge(readings[i], static_cast<double>(readings[i]) - leverage[i],
                             squares[i], law, false_alarms / static_cast<double>(readings.size())));
    }
    return result;
  }

  Eigen::ArrayX<Index> readings;
  Vector leverage;
  Vector squares;
};

// If the noise is understated, the bar rises with the median residual.
std::vector<Suspect> find_suspects(const Observations& observations, const Vector& residuals,
                                   const Vector& deviations, const Law& law) {
  Vector sizes = deviations.cwiseAbs();
  const auto median = sizes.begin() + sizes.size() / 2;
  std::nth_element(sizes.begin(), median, sizes.end());
  const double bar = law.exceeded(false_suspects / static_cast<double>(sizes.size())) *
                     std::max(1.0, *median / gaussian.exceeded(0.5));
  const Readings& readings = observations.readings();
  std::vector<Suspect> suspects;
  for (std::size_t time = 0; time < readings.times.size(); ++time) {
    for (Index i = readings.starts[time]; i < readings.starts[time + 1]; ++i) {
      if (std::abs(deviations[i]) > bar)
        suspects.push_back(
            {i, readings.times[time], readings.sensor[i], residuals[i], deviations[i]});
    }
  }
  std::ranges::stable_sort(suspects, std::greater(),
                           [](const Suspect& suspect) { return std::abs(suspect.deviations); });
  return suspects;
}

// Over prior and noise, |mean|^2 has the mean signal_freedom. A prior that is too wide is harmless.
Scatter judge_prior(const Vector& mean, double signal_freedom) {
  Scatter result = judge(0, signal_freedom, mean.squaredNorm(), gaussian, false_alarms);
  if (result.verdict == Verdict::too_small) result.verdict = Verdict::fits;
  return result;
}

bool is_flagged(const Scatter& scatter) {
  return scatter.verdict == Verdict::too_large || scatter.verdict == Verdict::too_small;
}

std::string overall_finding(const Scatter& overall, const std::string& residuals) {
  if (overall.verdict == Verdict::untested)
    return "The fit leaves too few degrees of freedom to test the noise level.";
  if (overall.verdict == Verdict::fits)
    return fmt::format("{} fit the stated noise ({:.2f} times it).", residuals, overall.ratio);
  return fmt::format("{} are {:.3g} times the stated noise: {}", residuals, overall.ratio,
                     overall.verdict == Verdict::too_large
                         ? "the noise is understated or the model is wrong, so the standard "
                           "deviations are too small."
                         : "the noise is overstated, so the standard deviations are too large.");
}

}  // namespace

bool Checks::passed() const {
  return (robust || suspects.empty()) && !is_flagged(overall) && !is_flagged(prior) &&
         std::ranges::none_of(sensors, is_flagged);
}

std::vector<Finding> Checks::findings(const std::vector<std::string>& names) const {
  const bool apart = robust && !suspects.empty();
  std::vector<Finding> result{
      {overall_finding(overall, apart ? "Suspects apart, the residuals" : "The residuals"),
       is_flagged(overall)}};
  std::vector<std::size_t> odd;
  for (std::size_t i = 0; i < sensors.size(); ++i) {
    if (is_flagged(sensors[i])) odd.push_back(i);
  }
  if (!odd.empty()) {
    std::ranges::stable_sort(odd, std::greater(),
                             [&](std::size_t i) { return std::abs(std::log(sensors[i].ratio)); });
    std::vector<std::string> named;
    for (const std::size_t i : std::span(odd).first(std::min(odd.size(), most_named)))
      named.push_back(fmt::format("{} ({:.3g} times it)", names[i], sensors[i].ratio));
    result.push_back({fmt::format("The stated noise does not fit {} of {} sensors: {}{}",
                                  odd.size(), sensors.size(), fmt::join(named, ", "),
                                  odd.size() > most_named ? " and others." : ".")});
  }
  if (!suspects.empty()) {
    const Suspect& worst = suspects.front();
    result.push_back(
        {fmt::format(
             "{} suspect; the worst is {} at time {:g}, off by {:.3g} standard deviations.{}",
             suspects.size() == 1 ? "1 reading is"
                                  : fmt::format("{} readings are", suspects.size()),
             names[worst.sensor], worst.time, std::abs(worst.deviations),
             robust ? ""
                    : " Spikes distort a Gaussian fit, and -noise_type laplace withstands them."),
         !robust});
  }
  if (is_flagged(prior)) {
    result.push_back({fmt::format(
        "The estimate is {:.3g} times as far from the prior mean as the prior expects: the prior "
        "is too narrow or too smooth, or the fit is following errors in the readings.",
        prior.ratio)});
  }
  return result;
}

Checks check_gaussian(const Solution& solution, const Timeline& timeline) {
  const Observations& observations = timeline.observations();
  const Projection& projection = solution.projection;
  const Posterior& posterior = solution.posterior;
  const Vector& std = observations.noise().std;
  const Readings& readings = observations.readings();
  const Vector residuals = timeline.values() - projection.predict(observations, posterior.mean);
  const Vector deviations = residuals.cwiseQuotient(observations.per_reading(std));
  Checks result{.suspects = find_suspects(observations, residuals, deviations, gaussian),
                .signal_freedom = posterior.shrinkage().sum(),
                .information_gain = information_gain(posterior.values),
                .log_evidence = Evidence(solution, observations).log()};

  // A residual's variance is the noise's less the prediction's.
  Tally tally(std.size());
  for (Index i = 0; i < readings.count(); ++i) tally.add(readings.sensor[i], deviations[i]);
  const Update update = Update::of(posterior, faint_signal);
  timeline.for_each_condensed(
      projection.response.to(
          product(projection.prior_root, product(update.directions, update.spread))),
      [&](std::span<const Index> sensors, const Matrix& rows) {
        tally.leverage(sensors) +=
            rows.rowwise().squaredNorm().cwiseQuotient(std(sensors).cwiseAbs2());
      });
  result.sensors = tally.judged(gaussian);
  result.overall =
      judge(readings.count(), static_cast<double>(readings.count()) - result.signal_freedom,
            observations.whiten(residuals).squaredNorm(), gaussian, false_alarms);
  result.prior = judge_prior(posterior.mean, result.signal_freedom);
  return result;
}

Checks check_robust(const RobustPosterior& posterior, const Observations& observations) {
  const Readings& readings = observations.readings();
  const Matrix& spread = posterior.update.spread;
  const Vector deviations = observations.whiten(posterior.residuals);
  Checks result{.robust = true,
                .suspects = find_suspects(observations, posterior.residuals, deviations, laplacian),
                .signal_freedom = static_cast<double>(spread.rows()) - spread.squaredNorm(),
                .information_gain = -spread.diagonal().array().log().sum()};
  std::vector<bool> suspected(readings.count());
  for (const Suspect& suspect : result.suspects) suspected[suspect.reading] = true;
  Tally tally(observations.noise().std.size());
  for (Index i = 0; i < readings.count(); ++i) {
    if (suspected[i]) continue;
    tally.add(readings.sensor[i], deviations[i]);
    tally.leverage[readings.sensor[i]] += posterior.leverages[i];
  }
  result.sensors = tally.judged(laplacian);
  const Index count = tally.readings.sum();
  result.overall = judge(count, static_cast<double>(count) - tally.leverage.sum(),
                         tally.squares.sum(), laplacian, false_alarms);
  result.prior = judge_prior(posterior.chains.mean, result.signal_freedom);
  return result;
}

}  // namespace backcast
