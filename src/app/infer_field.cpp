#include "backcast/infer/field_posterior.hpp"
#include "backcast/model/site_file.hpp"
#include "backcast/petsc/ledger.hpp"
#include "backcast/storage/table_writer.hpp"
#include "extra_states.hpp"
#include "field_options.hpp"
#include "pages.hpp"

namespace backcast {
namespace {

/// What the parts of the command share.
struct Inference {
  Run& run;
  const ModalOptions::Model& model;
  const FieldModel& field;
  const FieldPosterior& posterior;
  double level;

  [[nodiscard]] bool laplacian() const { return field.parameters().noise == FieldNoise::laplace; }
  [[nodiscard]] Index count() const { return std::ssize(posterior.modes()); }

  void write_modes() const;
  void write_field_probes() const;
  void summarise(double tolerance) const;
  [[nodiscard]] std::vector<NodalField> fields(bool with_spread, double tolerance) const;
  [[nodiscard]] std::vector<NodalField> samples(Index number, std::uint64_t seed) const;
};

void Inference::write_modes() const {
  std::vector<double> ratios;
  for (const double alpha : model.basis.values().head(count()))
    ratios.push_back(field.mode(alpha).signal_to_noise());
  show_mode_signals(run, ratios);
  write_table(run.comm, run.output().stage("modes.csv"),
              {"mode", "eigenvalue", "data", "map", "mean", "std", "lower", "upper", "state"},
              [&](TableWriter& table) {
                for (Index k = 0; k < count(); ++k) {
                  const ModePosterior& mode = posterior.modes()[k];
                  table.row(k + 1, model.basis.values()[k], posterior.readings()[k], mode.map(),
                            mode.mean(), mode.std(), mode.quantile((1 - level) / 2),
                            mode.quantile((1 + level) / 2),
                            std::string_view(!laplacian()     ? "shrunk"
                                             : mode.clipped() ? "clipped"
                                                              : "data"));
                }
              });
  std::ranges::sort(ratios, std::greater());
  write_table(run.comm, run.output().stage("spectrum.csv"), {"rank", "value"},
              [&](TableWriter& table) {
                for (Index k = 0; k < count(); ++k) table.row(k + 1, ratios[k]);
              });
}

void Inference::write_field_probes() const {
  const SiteTable& sites = model.probe_sites;
  const Functionals& probes = model.probes;
  const Vector mean = probes.offset + probes.apply(run.comm, Block(posterior.mean()));
  const Vector map = probes.offset + probes.apply(run.comm, Block(posterior.map()));
  const FieldSpread spread = posterior.spread_at(probes, level);
  std::vector<std::string> header{"name", "mean", "std"};
  if (laplacian()) header.emplace_back("map");
  write_table(run.comm, run.output().stage("probes.csv"), header, [&](TableWriter& table) {
    for (Index p = 0; p < probes.count(); ++p) {
      const std::string_view name = sites.sites[p].name;
      laplacian() ? table.row(name, mean[p], spread.std[p], map[p])
                  : table.row(name, mean[p], spread.std[p]);
    }
  });
  std::vector<std::vector<std::string>> rows;
  write_table(
      run.comm, run.output().stage("intervals.csv"), {"name", "lower", "upper"},
      [&](TableWriter& table) {
        for (Index p = 0; p < probes.count(); ++p) {
          table.row(std::string_view(sites.sites[p].name), spread.lower[p], spread.upper[p]);
          rows.push_back({sites.sites[p].name, fmt::format("{:.6g}", mean[p]),
                          fmt::format("{:.3g}", spread.std[p]),
                          fmt::format("{:.6g} to {:.6g}", spread.lower[p], spread.upper[p])});
        }
      });
  run.page.section("At the probes");
  run.page.table(
      {"probe", "mean", "standard deviation", fmt::format("{:g}% interval", 100 * level)}, rows);
}

void Inference::summarise(double tolerance) const {
  run.summary["error_estimates"]["neglected_modes"] = posterior.neglected();
  run.summary["potential"] = posterior.potential();
  run.summary["onsager_machlup"] = posterior.onsager_machlup();
  run.say("The posterior of {} unknowns takes {} modes from the data; the others keep their prior.",
          model.basis.unknowns(), count());
  if (laplacian()) {
    const auto clipped = std::ranges::count_if(posterior.modes(), &ModePosterior::clipped);
    run.summary["modes"] = {{"data", count() - clipped}, {"clipped", clipped}};
    run.say("In the MAP, the data decide {} modes and {} are clipped.", count() - clipped, clipped);
  }
  run.say("At the MAP, the potential is {:.6g} and the Onsager-Machlup functional {:.6g}.",
          posterior.potential(), posterior.onsager_machlup());
  if (posterior.neglected() > tolerance) {
    note(
        fmt::format("The modes left out could move a result by {:.2g} standard deviations; leave "
                    "out -modes to meet -tol.",
                    posterior.neglected()));
  }
}

std::vector<NodalField> Inference::fields(bool with_spread, double tolerance) const {
  std::vector<NodalField> result{{"mean", model.state_at_nodes(posterior.mean())}};
  if (laplacian()) result.push_back({"map", model.state_at_nodes(posterior.map())});
  if (!with_spread) return result;
  const FieldSpread spread = posterior.spread(level, tolerance);
  const Space& space = *model.heat.space;
  result.push_back({"std", space.to_nodes(Block(spread.std))});
  result.push_back({"lower", model.state_at_nodes(spread.lower)});
  result.push_back({"upper", model.state_at_nodes(spread.upper)});
  if (spread.std_error) result.push_back({"std_error", space.to_nodes(Block(*spread.std_error))});
  run.summary["error_estimates"]["std"] = spread.accuracy;
  if (spread.accuracy > tolerance) {
    note(
        fmt::format("The standard deviation at the nodes may be off by {:.1g} of itself. At probes "
                    "it is exact.",
                    spread.accuracy));
  }
  return result;
}

std::vector<NodalField> Inference::samples(Index number, std::uint64_t seed) const {
  const Phase phase("sampling");
  std::vector<NodalField> result;
  for (Index first = 0; first < number; first += block_width) {
    const Block some =
        posterior.draw({seed, Purpose::sample}, {first, std::min(block_width, number - first)});
    for (const auto draw : some.colwise()) {
      result.push_back({fmt::format("sample_{}", result.size() + 1), model.state_at_nodes(draw)});
    }
  }
  return result;
}

}  // namespace

void run_infer_field(Run& run) {
  Options& options = run.options;
  const ModalOptions modal(options);
  const FieldFiles files(options);
  const std::filesystem::path data_file = options.input("-field");
  const FieldParameters parameters = field_parameters(options);
  const std::optional<StateOption> prior_mean = given_state(options, "-prior_mean");
  const double tolerance = options.number("-tol", Sign::positive);
  const double level = options.number("-credibility", Sign::positive);
  if (level > 0.9999)
    throw options.invalid("-credibility", "give a probability of at most 0.9999, such as 0.95");
  std::optional<Index> modes;
  if (options.has("-modes")) modes = options.integer("-modes", 1);
  const Index samples = read_sample_count(options);
  const auto seed = static_cast<std::uint64_t>(options.integer("-seed", 0));
  const bool with_spread = options.choice("-variance") != "none";
  std::vector<std::string> results{files.name("posterior"), "modes.csv", "spectrum.csv"};
  if (options.has("-probes")) results.insert(results.end(), {"probes.csv", "intervals.csv"});
  run.start(results);

  ModalOptions::Model model = modal.build(run);
  const Space& space = *model.heat.space;
  require_room_for_states(run.comm, "-samples", samples, model.heat.system.rest.size());
  const FieldModel field(model.heat, parameters);
  const FieldPosterior posterior(field, model.basis,
                                 match_nodes(space, read_field(run.comm, data_file)),
                                 model.state(prior_mean), tolerance, modes);
  const Inference inference{run, model, field, posterior, level};
  modal.finish(run, model, inference.count());
  inference.summarise(tolerance);

  const Phase phase("output");
  const NodalMesh mesh = space.nodal_mesh();
  std::vector<NodalField> fields = inference.fields(with_spread, tolerance);
  std::ranges::move(inference.samples(samples, seed), std::back_inserter(fields));
  files.write(run, "posterior", mesh, fields);
  show_posterior(run, mesh, markers_of({}, model.probe_sites.sites), fields);
  if (model.probes.count() > 0) inference.write_field_probes();
  inference.write_modes();
}

}  // namespace backcast
