#include "backcast/model/power_prior.hpp"
#include "backcast/petsc/ledger.hpp"
#include "backcast/storage/table_writer.hpp"
#include "field_options.hpp"
#include "pages.hpp"
#include "state_files.hpp"

namespace backcast {
namespace {

/// x[,y[,z]],value, which rank 0 writes one rank's share at a time.
void write_field(Run& run, const std::string& name, const Block& points, const Vector& values) {
  std::vector<std::string> header{"x", "y", "z"};
  header.resize(points.cols());
  header.emplace_back("value");
  const std::filesystem::path path = run.output().stage(name);
  std::optional<TableWriter> table;
  on_root(run.comm, [&] { table.emplace(path, header); });
  for (int rank = 0; rank < size_of(run.comm); ++rank) {
    std::vector<double> cells;
    if (rank == rank_of(run.comm)) {
      cells.resize(points.size() + values.size());
      Eigen::Map<Block>(cells.data(), points.rows(), points.cols() + 1) << points, values;
    }
    broadcast_resizing(run.comm, cells, rank);
    on_root(run.comm, [&] {
      for (std::size_t i = 0; i < cells.size(); ++i) {
        table->cell(cells[i]);
        if ((i + 1) % header.size() == 0) table->end_row();
      }
    });
  }
  on_root(run.comm, [&] { table->close(); });
}

}  // namespace

void run_simulate_field(Run& run) {
  Options& options = run.options;
  const ModalOptions modal(options);
  const FieldFiles files(options);
  const std::optional<StateOption> given = given_state(options, "-truth");
  const FieldParameters parameters =
      field_parameters(options, !given || options.has("-prior_scale"));
  const std::optional<StateOption> prior_mean = given_state(options, "-prior_mean");
  const auto seed = static_cast<std::uint64_t>(options.integer("-seed", 0));
  const double tolerance = options.number("-tol", Sign::positive);
  run.start({"field.csv", "truth.csv", "truth_probes.csv", files.name("truth")});

  ModalOptions::Model model = modal.build(run);
  const FieldModel field(model.heat, parameters);
  Vector truth = model.state(given ? given : prior_mean);
  if (!given) {
    truth += PowerPrior(model.heat.diffusion, parameters.prior_scale, parameters.prior_exponent)
                 .draw({seed, Purpose::truth}, {0, 1});
  }
  const Vector seen = field.simulate(model.basis, truth, seed, tolerance);
  modal.finish(run, model, model.basis.count());

  const Phase phase("output");
  const NodalMesh mesh = model.heat.space->nodal_mesh();
  const std::array fields{NodalField{"truth", model.state_at_nodes(truth)},
                          NodalField{"field", model.state_at_nodes(seen)}};
  write_field(run, "truth.csv", mesh.points, fields[0].values);
  write_field(run, "field.csv", mesh.points, fields[1].values);
  files.write(run, "truth", mesh, fields);
  write_truth_at(run, model.probe_sites, model.probes, truth);
  run.say("field.csv holds the field at time {:g}, with noise, at {} nodes.", parameters.time,
          model.heat.space->total_nodes());
  show_states(run, "The initial state, and the field that is seen", "", mesh,
              markers_of({}, model.probe_sites.sites), fields);
}

}  // namespace backcast
