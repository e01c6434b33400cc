#include "state_files.hpp"

#include "backcast/petsc/ledger.hpp"
#include "backcast/storage/table_writer.hpp"

namespace backcast {
namespace {

using FieldsAt = std::function<std::vector<NodalField>(Index time)>;

// A row for each state, and for each of the times if there are any.
void write_states(Run& run, const std::string& name, std::span<const double> times,
                  const FieldsAt& fields_at) {
  std::vector<std::string> header{"time", "state"};
  if (times.empty()) header.erase(header.begin());
  std::vector<std::vector<Vector>> columns(std::max<std::size_t>(times.size(), 1));
  for (Index time = 0; time < std::ssize(columns); ++time) {
    for (const NodalField& field : fields_at(time)) {
      if (time == 0) header.push_back(field.name);
      Vector whole = gather(run.comm, Block(field.values));
      if (rank_of(run.comm) == 0) columns[time].push_back(std::move(whole));
    }
  }
  write_table(run.comm, run.output().stage(name), header, [&](TableWriter& table) {
    for (std::size_t time = 0; time < columns.size(); ++time) {
      for (Index i = 0; i < columns[time].front().size(); ++i) {
        if (!times.empty()) table.cell(times[time]);
        table.cell(i + 1);
        for (const Vector& column : columns[time]) table.cell(column[i]);
        table.end_row();
      }
    }
  });
}

}  // namespace

StateFiles::StateFiles(Options& options, bool on_mesh) {
  if (on_mesh) fields_.emplace(options);
}

void StateFiles::write(Run& run, const std::string& stem, const std::optional<NodalMesh>& mesh,
                       std::span<const NodalField> fields) const {
  const Phase phase("output");
  if (fields_) return fields_->write(run, stem, mesh.value(), fields);
  write_states(run, name(stem), {},
               [&](Index) { return std::vector(fields.begin(), fields.end()); });
}

void StateFiles::write_series(Run& run, const std::string& stem,
                              const std::optional<NodalMesh>& mesh, std::span<const double> times,
                              const FieldsAt& fields_at) const {
  const Phase phase("output");
  if (!fields_) return write_states(run, name(stem), times, fields_at);
  std::vector<Frame> frames;
  for (Index time = 0; time < std::ssize(times); ++time) {
    const std::string frame = fmt::format("{}_{:03}", stem, time);
    fields_->write(run, frame, mesh.value(), fields_at(time));
    frames.push_back({times[time], name(frame)});
  }
  fields_->write_series(run, stem, frames);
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
