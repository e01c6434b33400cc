#include "backcast/infer/model_file.hpp"

#include <algorithm>

#include "backcast/petsc/ledger.hpp"
#include "backcast/propagate/stepper.hpp"

namespace backcast {
namespace {

constexpr std::string_view format_name = "backcast model";
constexpr std::array<std::string_view, 5> shape_names{"segment", "triangle", "quadrilateral",
                                                      "tetrahedron", "hexahedron"};

void write_projection(Hdf5Writer& file, const std::string& group,
                      const SmallProjection& projection) {
  file.matrix(group + "/start", projection.start);
  file.matrix(group + "/prior_root", projection.prior_root);
  file.matrix(group + "/witnesses", projection.lift.formed());
  file.matrix(group + "/unseen", Matrix::Constant(1, 1, projection.unseen));
  if (projection.dynamics) {
    file.matrix(group + "/A", projection.dynamics->a);
    file.matrix(group + "/C", projection.dynamics->c);
  }
  if (projection.is_exact_in_time()) return;
  const Index sensors = projection.response.at(0).rows();
  Matrix outputs(sensors * std::ssize(projection.steps), projection.size());
  for (Index i = 0; i < std::ssize(projection.steps); ++i) {
    outputs.middleRows(i * sensors, sensors) = projection.response.at(projection.steps[i]);
  }
  file.array<double>(group + "/steps", projection.steps);
  file.matrix(group + "/outputs", outputs);
}

Span whole_span(const Matrix& rows) {
  return {Columns(MPI_COMM_SELF, Block(rows)), Matrix::Identity(rows.cols(), rows.cols())};
}

// Reads arrays whose shapes must fit together.
class Parts {
 public:
  static constexpr Index any = -1;

  Parts(MPI_Comm comm, const std::filesystem::path& path)
      : file(comm, path), comm_(comm), path_(path.string()) {}

  Hdf5Reader file;

  void require(bool condition, const std::string& name) const {
    if (!condition)
      throw InputError("{} is damaged: {} does not fit the rest; run reduce again", path_, name);
  }

  [[nodiscard]] Matrix matrix(const std::string& name, Index rows, Index columns) const {
    Matrix values = file.matrix(name);
    require((rows == any || values.rows() == rows) &&
                (columns == any || values.cols() == columns) && values.allFinite(),
            name);
    return values;
  }

  [[nodiscard]] Block my_rows(const std::string& name, Index rows, Index columns) const {
    require(
        file.shape(name).rows == rows && (columns == any || file.shape(name).columns == columns),
        name);
    return file.block(name, even_share(comm_, rows));
  }

  template <class Enum, std::size_t count>
  [[nodiscard]] Enum choice(const std::string& name,
                            const std::array<std::string_view, count>& names) const {
    const auto found = std::ranges::find(names, file.text(name));
    require(found != names.end(), name);
    return static_cast<Enum>(found - names.begin());
  }

  [[nodiscard]] SmallProjection projection(const std::string& group, Index sensors,
                                           Index witnesses) const {
    SmallProjection result{.start = matrix(group + "/start", any, 1)};
    const Index size = result.size();
    result.prior_root = matrix(group + "/prior_root", size, any);
    result.lift = whole_span(matrix(group + "/witnesses", witnesses, result.prior_root.cols()));
    result.unseen = matrix(group + "/unseen", 1, 1)(0, 0);
    if (file.has(group + "/A"))
      result.dynamics = {matrix(group + "/A", size, size), matrix(group + "/C", sensors, size)};
    if (!file.has(group + "/steps")) {
      require(result.dynamics.has_value(), group);
      result.response = response_of(result.dynamics.value());
      return result;
    }
    result.steps = file.array<double>(group + "/steps");
    require(!result.steps.empty(), group);
    const Matrix outputs = matrix(group + "/outputs", sensors * std::ssize(result.steps), size);
    History history;
    for (Index row = 0; row < outputs.rows(); row += sensors)
      history.emplace_back(outputs.middleRows(row, sensors));
    result.response = response_of(TimeGrid(result.steps), std::move(history));
    return result;
  }

  void read_nodes(ReducedModel& model) const {
    const Index nodes = file.shape("nodes/prior_mean").rows;
    model.nodes.prior_mean = my_rows("nodes/prior_mean", nodes, 1);
    if (file.has("nodes/prior_variance"))
      model.nodes.prior_variance = my_rows("nodes/prior_variance", nodes, 1);
    model.nodes.lift = {Columns(comm_, model.nodes.prior_mean.size()), model.kept.transpose()};
    if (model.kept.cols() > 0)
      model.nodes.lift.columns.append(my_rows("nodes/directions", nodes, model.kept.cols()));
    if (!file.has("mesh/points")) return;
    const Element element{choice<Shape>("cell_shape", shape_names),
                          static_cast<int>(file.integer("degree"))};
    require((element.degree == 1 || element.degree == 2) &&
                file.shape("mesh/cells").columns == element.size(),
            "mesh/cells");
    model.mesh = {
        element, my_rows("mesh/points", nodes, element.dimension()),
        file.rows<std::int64_t>("mesh/cells", even_share(comm_, file.shape("mesh/cells").rows))};
  }

 private:
  MPI_Comm comm_;
  std::string path_;
};

}  // namespace

void write_model(Hdf5Writer& file, const ReducedModel& model) {
  const Phase phase("output");
  file.text("format", std::string(format_name));
  file.integer("format_version", model_format_version);
  file.text("method", std::string(name_of(model.settings.method)));
  file.text("propagator", std::string(name_of(model.settings.propagator)));
  file.integer("fixed_rank", model.settings.rank.value_or(0));
  file.integer("unknowns", model.unknowns);
  file.number("tolerance", model.settings.tolerance);
  file.number("first_time", model.first_time);
  file.number("last_time", model.last_time);

  file.strings("sensors/names", model.sensor_names);
  file.matrix("sensors/noise_std", model.noise.std);
  file.matrix("sensors/at_rest", model.at_rest);
  if (model.noise.correlation.size() > 0)
    file.matrix("sensors/correlation", model.noise.correlation);

  write_projection(file, "projection", model.projection);
  if (model.neighbour) write_projection(file, "neighbour", *model.neighbour);
  file.matrix("projection/kept", model.kept);

  file.rows("nodes/prior_mean", Block(model.nodes.prior_mean));
  if (model.nodes.prior_variance)
    file.rows("nodes/prior_variance", Block(*model.nodes.prior_variance));
  model.nodes.lift.columns.for_each_block([&](Index first, const Block& block) {
    file.columns("nodes/directions", block, first, model.kept.cols());
  });
  if (model.mesh) {
    file.text("cell_shape",
              std::string(shape_names[static_cast<std::size_t>(model.mesh->element.shape)]));
    file.integer("degree", model.mesh->element.degree);
    file.rows("mesh/points", model.mesh->points);
    file.rows<std::int64_t>("mesh/cells", model.mesh->cells, model.mesh->element.size());
  }
  if (model.probe_names.empty()) return;
  file.strings("probes/names", model.probe_names);
  file.matrix("probes/prior_mean", model.probes.prior_mean);
  file.matrix("probes/prior_variance", model.probes.prior_variance.value());
  file.matrix("probes/lift", model.probes.lift.formed());
}

ReducedModel read_model(MPI_Comm comm, const std::filesystem::path& path, bool with_nodes) {
  const Phase phase("input");
  const Parts parts(comm, path);
  const Hdf5Reader& file = parts.file;
  if (!file.has("format") || file.text("format") != format_name) {
    throw InputError("{} is not a model.h5 written by backcast reduce", path.string());
  }
  if (file.integer("format_version") != model_format_version) {
    throw InputError(
        "{} has format version {}, and this backcast reads version {}; use a later release",
        path.string(), file.integer("format_version"), model_format_version);
  }
  ReducedModel model{.settings = {.method = parts.choice<Method>("method", method_names),
                                  .tolerance = file.number("tolerance"),
                                  .propagator = parts.choice<Route>("propagator", route_names)},
                     .unknowns = file.integer("unknowns"),
                     .sensor_names = file.strings("sensors/names"),
                     .first_time = file.number("first_time"),
                     .last_time = file.number("last_time")};
  if (file.integer("fixed_rank") > 0) model.settings.rank = file.integer("fixed_rank");
  const Index sensors = std::ssize(model.sensor_names);
  model.noise.std = parts.matrix("sensors/noise_std", sensors, 1);
  model.at_rest = parts.matrix("sensors/at_rest", sensors, 1);
  if (file.has("sensors/correlation"))
    model.noise.correlation = parts.matrix("sensors/correlation", sensors, sensors);

  model.projection = parts.projection("projection", sensors, Parts::any);
  if (file.has("neighbour/start")) {
    model.neighbour =
        parts.projection("neighbour", sensors, model.projection.lift.columns.local_rows());
  }
  const Index directions = model.projection.prior_root.cols();
  model.kept = parts.matrix("projection/kept", directions, Parts::any);
  if (with_nodes) parts.read_nodes(model);
  if (file.has("probes/names")) {
    model.probe_names = file.strings("probes/names");
    const Index probes = std::ssize(model.probe_names);
    model.probes = {parts.matrix("probes/prior_mean", probes, 1),
                    parts.matrix("probes/prior_variance", probes, 1),
                    whole_span(parts.matrix("probes/lift", probes, directions))};
  }
  return model;
}

}  // namespace backcast
