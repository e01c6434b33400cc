#include "analysis_output.hpp"
#include "answer.hpp"
#include "backcast/storage/table_writer.hpp"
#include "case.hpp"
#include "extra_states.hpp"
#include "forecast.hpp"
#include "infer_saved.hpp"

namespace backcast {
namespace {

struct Extent {
  explicit Extent(Options& options)
      : variance(options.choice("-variance") != "none"),
        samples(read_sample_count(options)),
        random{static_cast<std::uint64_t>(options.integer("-seed", 0)), Purpose::sample} {}

  bool variance;
  Index samples;
  Random random;
};

// A row for each probe, and a column for each draw.
void write_probe_samples(Run& run, const std::vector<std::string>& names, const Matrix& values) {
  std::vector<std::string> header{"name"};
  for (Index j = 1; j <= values.cols(); ++j) header.push_back(fmt::format("sample_{}", j));
  write_table(run.comm, run.output().stage("probe_samples.csv"), header, [&](TableWriter& table) {
    for (Index i = 0; i < values.rows(); ++i) {
      table.cell(names[i]);
      for (const double value : values.row(i)) table.cell(value);
      table.end_row();
    }
  });
}

Outlets outlets_of(Run& run, const Model& model, const Problem& problem, const Solution& solution,
                   const Extent& extent, const Settings& settings) {
  const Projection& projection = solution.projection;
  Outlets outlets{
      .sensor_names = model.system.sensor_names,
      .at_rest = model.system.at_rest(),
      .mesh = model.nodal_mesh(),
      .markers = markers_of(model.sensors.sites, model.probe_sites.sites),
      .node_mean = [&](const Vector& z) -> Vector {
        return model.state_rows(Block(state_mean(problem, projection, z)));
      },
      .probe_names = model.probe_sites.names(),
      .probes =
          [&](const Update& update) {
            return marginals_at(problem, projection, update, model.probes);
          },
      .probe_change = [&](const Vector& change) -> Vector {
        return product(projection.lift.at(model.probes), change);
      },
      .fit = [&](const Solution& solved,
                 const Observations&) { return fit_scales(problem, settings, solved); }};
  if (extent.variance) {
    outlets.nodes = [&](const Update& update) {
      Marginals state = state_marginals(problem, solution, update, settings.tolerance);
      state.mean = model.state_rows(Block(state.mean));
      state.std = model.spread_rows(Block(state.std));
      state.prior_std = model.spread_rows(Block(state.prior_std));
      if (state.std_error) state.std_error = model.spread_rows(Block(*state.std_error));
      return state;
    };
  }
  if (extent.samples > 0) {
    outlets.add_samples = [&](const Estimate& estimate, std::vector<NodalField>& fields) {
      const Sampler sampler(problem, projection, estimate.update);
      const Matrix departures =
          estimate.robust ? estimate.robust->departures(extent.samples) : Matrix();
      Matrix at_probes(model.probes.count(), extent.samples);
      for (Index first = 0; first < extent.samples; first += block_width) {
        const Share draws{first, std::min(block_width, extent.samples - first)};
        const Block states =
            estimate.robust
                ? sampler.complete(extent.random, draws, departures.middleCols(first, draws.count))
                : sampler.draw(extent.random, draws);
        const Block some = model.state_rows(states);
        for (Index j = 0; j < some.cols(); ++j)
          fields.push_back({fmt::format("sample_{}", first + j + 1), some.col(j)});
        if (at_probes.rows() == 0) continue;
        at_probes.middleCols(first, draws.count) =
            model.probes.apply(run.comm, states).colwise() + model.probes.offset;
      }
      if (at_probes.rows() > 0) write_probe_samples(run, model.probe_sites.names(), at_probes);
    };
  }
  return outlets;
}

void infer_from_log(Run& run) {
  const CaseOptions description(run.options, ReadingOptions::Need::data, true);
  const Settings settings = read_settings(run.options);
  const Extent extent(run.options);
  Likelihood likelihood(run.options, extent.samples);
  const std::vector<double> later = read_forecast_times(run.options);
  const StateFiles files(run.options, description.on_mesh());
  run.start(
      {"spectrum.csv", "probes.csv", "residuals.csv", "suspects.csv", files.name("posterior")});

  const Case given = description.build(run.comm, settings.propagator);
  const Problem problem = given.problem();
  // A matrix model's table is gathered before it is written, and a forecast keeps several moments.
  const Index rows =
      description.on_mesh() ? problem.prior_mean.size() : global_rows(problem.system.a);
  require_room_for_states(run.comm, "-samples", extent.samples, rows);
  require_room_for_states(run.comm, "-forecast", std::ssize(later), 3 * rows);
  const Analysis analysis =
      analyse(observed_by(problem, likelihood.to_analyse(given.observations)), settings);
  run.count_unknowns(problem.system.a);
  run.say("Inferred {} unknowns from {} readings of {} sensors.", global_rows(problem.system.a),
          given.observations.readings().count(), problem.system.sensors.count());
  Outlets outlets = outlets_of(run, given.model, problem, analysis.solution, extent, settings);
  if (!later.empty()) {
    outlets.forecast = [&](const Outlets& initial, const Update& update) {
      write_forecast(run, files, given.model, initial, problem, analysis.solution.projection,
                     update, later, settings.tolerance);
    };
  }
  write_answer(run, run.summary, "", files, outlets, given.observations, likelihood, analysis,
               settings);
  describe_guarantees(run, given, analysis);
}

}  // namespace

void run_infer(Run& run) {
  if (run.options.has("-field")) return run_infer_field(run);
  if (!run.options.has("-model")) return infer_from_log(run);
  if (!needs_full_model(run.options)) return infer_from_saved_model(run);
  const RestoredCase restored(run);
  infer_from_log(run);
}

}  // namespace backcast
