#include "backcast/infer/simulate.hpp"

#include "backcast/model/factor_prior.hpp"
#include "case.hpp"
#include "pages.hpp"
#include "state_files.hpp"

namespace backcast {
namespace {

void write_truth(Run& run, const StateFiles& files, const Model& model, const Vector& truth) {
  const std::array fields{NodalField{"truth", model.state_rows(Block(truth))}};
  const std::optional<NodalMesh> mesh = model.nodal_mesh();
  files.write(run, "truth", mesh, fields);
  show_states(run, "The initial state", "This is the state that infer should recover.", mesh,
              markers_of(model.sensors.sites, model.probe_sites.sites), fields);
  write_truth_at(run, model.probe_sites, model.probes, truth);
}

void simulate_log(Run& run) {
  Options& options = run.options;
  const ModelOptions description(options);
  const ReadingOptions times(options, ReadingOptions::Need::times);
  const NoiseOptions noise_options(options, Sign::non_negative);
  const bool laplace = options.choice("-noise_type") == "laplace";
  const auto seed = static_cast<std::uint64_t>(options.integer("-seed", 0));
  const Settings settings = read_settings(options);
  const StateFiles files(options, description.on_mesh());
  std::optional<StateOption> given;
  std::optional<PriorOptions> prior;
  if (options.has("-truth")) given.emplace(options, "-truth");
  // A case file names a prior even when the truth is given.
  if (!given || options.has("-prior_type") || options.has("-prior_scale"))
    prior.emplace(options, description.on_mesh(), false);
  run.start({"data.csv", "truth_probes.csv", files.name("truth")});

  const Model model = description.build(run.comm);
  const System& system = model.system;
  const Observations plan(times.read(run.comm, system.sensor_names,
                                     model.space ? Matching::by_name : Matching::by_position),
                          noise_options.build(run.comm, system.sensor_names, model.sensors.std));
  if (laplace && plan.noise().correlation.size() > 0) {
    throw InputError(
        "-noise_type laplace is independent between sensors, so it takes no -noise_covariance");
  }
  Vector truth;
  if (given) {
    truth = given->build(system, model.space.get());
  } else {
    const PriorLaw law = prior->build(model, goes_dense(system, settings.propagator));
    truth = law.mean + law.covariance->draw({seed, Purpose::truth}, {0, 1});
  }
  const Random random{seed, Purpose::noise};
  const FactorPrior certain(run.comm, Block::Zero(truth.size(), 1));
  const auto [route, exact] =
      exact_readings(model.problem(certain, truth, plan), settings.propagator, settings.tolerance);
  const Vector values =
      exact + (laplace ? draw_laplace_noise(plan, random) : plan.draw_noise(random));

  Readings log = plan.readings();
  log.values.assign(values.begin(), values.end());
  write_log(run.comm, run.output().stage("data.csv"), log, system.sensor_names);
  write_truth(run, files, model, truth);
  show_simulated(run, system.sensor_names, log, plan.noise(), exact);
  run.count_unknowns(system.a);
  run.summary["propagator"] = name_of(route);
  run.summary["readings"] = log.count();
  run.say("Simulated {} readings of {} sensors from {}.", log.count(), system.sensors.count(),
          given ? "the given state" : fmt::format("a draw of the prior (seed {})", seed));
}

}  // namespace

void run_simulate(Run& run) {
  run.options.has("-time") ? run_simulate_field(run) : simulate_log(run);
}

}  // namespace backcast
