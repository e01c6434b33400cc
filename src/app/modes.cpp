#include "backcast/petsc/ledger.hpp"
#include "backcast/storage/table_writer.hpp"
#include "field_options.hpp"
#include "pages.hpp"

namespace backcast {

void run_modes(Run& run) {
  const ModalOptions modal(run.options);
  const FieldFiles files(run.options);
  const Index count = run.options.integer("-modes", 1);
  run.start({"modes.csv", files.name("modes")});

  ModalOptions::Model model = modal.build(run);
  Eigenbasis& basis = model.basis;
  if (count > basis.unknowns()) {
    throw run.options.invalid("-modes",
                              fmt::format("the mesh has only {} unknowns", basis.unknowns()));
  }
  basis.extend(count);
  if (const Index end = basis.whole_clusters(count); end > count) {
    note(fmt::format("The eigenvalue of mode {} is repeated up to mode {}.", count, end));
  }
  modal.finish(run, model, count);

  const Phase phase("output");
  const Vector values = basis.values().head(count);
  write_table(run.comm, run.output().stage("modes.csv"), {"mode", "eigenvalue"},
              [&](TableWriter& table) {
                for (Index k = 0; k < count; ++k) table.row(k + 1, values[k]);
              });
  const Space& space = *model.heat.space;
  std::vector<NodalField> fields;
  for (Index first = 0; first < count; first += block_width) {
    const Matrix some =
        space.to_nodes(basis.vectors().middle(first, std::min(block_width, count - first)));
    for (const auto mode : some.colwise())
      fields.push_back({fmt::format("mode_{}", fields.size() + 1), mode});
  }
  const NodalMesh mesh = space.nodal_mesh();
  files.write(run, "modes", mesh, fields);

  run.say("{} modes of {} unknowns, with eigenvalues from {:.8g} to {:.8g}.", count,
          basis.unknowns(), values[0], values[count - 1]);
  if (basis.certified()) run.say("Inertia proves that none is missing.");
  show_modes(run, mesh, fields, values);
}

}  // namespace backcast
