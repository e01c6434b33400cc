#include "state_files.hpp"

#include "backcast/petsc/ledger.hpp"
#include "backcast/storage/table_writer.hpp"

namespace backcast {

StateFiles::StateFiles(Options& options, bool on_mesh) {
  if (on_mesh) fields_.emplace(options);
}

void StateFiles::write(Run& run, const std::string& stem, const std::optional<NodalMesh>& mesh,
                       std::span<const NodalField> fields) const {
  const Phase phase("output");
  if (fields_) return fields_->write(run, stem, mesh.value(), fields);
  std::vector<std::string> header{"state"};
  std::vector<Vector> columns;
  for (const NodalField& field : fields) {
    header.push_back(field.name);
    Vector whole = gather(run.comm, Block(field.values));
    if (rank_of(run.comm) == 0) columns.push_back(std::move(whole));
  }
  write_table(run.comm, run.output().stage(name(stem)), header, [&](TableWriter& table) {
    for (Index i = 0; i < columns.front().size(); ++i) {
      table.cell(i + 1);
      for (const Vector& column : columns) table.cell(column[i]);
      table.end_row();
    }
  });
}

void write_truth_at(Run& run, const SiteTable& sites, const Functionals& probes,
                    const Vector& truth) {
  if (probes.count() == 0) return;
  const Vector values = probes.offset + probes.apply(run.comm, Block(truth));
  write_table(run.comm, run.output().stage("truth_probes.csv"), {"name", "value"},
              [&](TableWriter& table) {
                for (Index i = 0; i < values.size(); ++i) table.row(sites.sites[i].name, values[i]);
              });
}

}  // namespace backcast
