#include "backcast/petsc/ledger.hpp"
#include "pages.hpp"

namespace backcast {
namespace {

constexpr std::size_t most_thumbnails = 12;

const Vector* field_named(std::span<const NodalField> fields, std::string_view name) {
  const auto found = std::ranges::find(fields, name, &NodalField::name);
  return found == fields.end() ? nullptr : &found->values;
}

std::pair<double, double> extremes(MPI_Comm comm, const Vector& values) {
  const bool none = values.size() == 0;
  return {min_over(comm, none ? HUGE_VAL : values.minCoeff()),
          max_over(comm, none ? -HUGE_VAL : values.maxCoeff())};
}

// Over the rows that the prior leaves uncertain, which the Dirichlet nodes are not.
double typical(MPI_Comm comm, const Vector& std) {
  const std::int64_t rows = sum_over(comm, std::int64_t{(std.array() > 0).count()});
  return sum_over(comm, std.sum()) / static_cast<double>(std::max<std::int64_t>(rows, 1));
}

void conclude_on(Run& run, const Vector& estimate, const Vector* std, const Vector* prior_std) {
  const auto [low, high] = extremes(run.comm, estimate);
  run.page.conclude(fmt::format(
      "The best estimate of the initial state ranges from {:.4g} to {:.4g}.", low, high));
  if (std == nullptr) return;
  const double after = typical(run.comm, *std);
  run.page.conclude(fmt::format(
      "It is uncertain by {:.2g} on average and by {:.2g} at worst (one standard deviation).",
      after, extremes(run.comm, *std).second));
  run.page.fact(fmt::format("\u00b1{:.2g}", after), "average uncertainty");
  if (prior_std == nullptr) return;
  run.page.conclude(
      fmt::format("Before the readings, that average was {:.2g}.", typical(run.comm, *prior_std)));
}

std::string legend_for(const std::optional<NodalMesh>& mesh, const std::vector<Marker>& markers) {
  if (!mesh || mesh->points.cols() == 1 || markers.empty()) return "";
  std::string_view dots = "White dots are sensors and dark ones probes";
  if (markers.front().probe) dots = "The dots are probes";
  if (!markers.back().probe) dots = "The dots are sensors";
  return fmt::format(" {}; point at one for its name.{}", dots,
                     mesh->points.cols() == 3 ? " Faint ones lie off the slice." : "");
}

}  // namespace

std::vector<Marker> markers_of(std::span<const Site> sensors, std::span<const Site> probes) {
  std::vector<Marker> markers;
  for (const bool probe : {false, true}) {
    for (const Site& site : probe ? probes : sensors) {
      if (site.position.empty()) continue;
      Marker& marker = markers.emplace_back(Marker{site.name, Point::Zero(), probe});
      std::copy_n(site.position.begin(), std::min<Index>(3, std::ssize(site.position)),
                  marker.position.begin());
    }
  }
  return markers;
}

void show_posterior(Run& run, const std::optional<NodalMesh>& mesh,
                    const std::vector<Marker>& markers, std::span<const NodalField> fields) {
  const Phase phase("report");
  const Vector* mean = field_named(fields, "mean");
  const Vector& estimate = mean != nullptr ? *mean : fields.front().values;
  const Vector* std = field_named(fields, "std");
  conclude_on(run, estimate, std, field_named(fields, "prior_std"));

  const StatePictures pictures(run.comm, mesh, markers);
  const std::string title = mean != nullptr ? "Posterior mean" : "Most probable state";
  std::vector<std::string> figures{pictures.curves() && std != nullptr
                                       ? pictures.band(title, estimate, *std)
                                       : pictures.figure(title, estimate)};
  if (std != nullptr) figures.push_back(pictures.figure("Standard deviation", *std));
  if (const Vector* map = field_named(fields, "map"); map != nullptr && map != &estimate) {
    figures.push_back(pictures.figure("Most probable state", *map));
  }
  run.page.section(
      "The initial state",
      fmt::format("The estimate is smoother than the truth wherever the readings say little.{}{}",
                  std != nullptr ? " The standard deviation shows where that is." : "",
                  legend_for(mesh, markers)));
  run.page.figures(figures);

  figures.clear();
  for (int draw = 1; draw <= (pictures.curves() ? 3 : 4); ++draw) {
    if (const Vector* sample = field_named(fields, fmt::format("sample_{}", draw))) {
      figures.push_back(pictures.thumbnail(fmt::format("Draw {}", draw), *sample));
    }
  }
  if (figures.empty()) return;
  run.page.paragraph("Each of these draws from the posterior could be the true state.");
  run.page.figures(figures);
}

void show_probes(Run& run, const std::vector<std::string>& names, const Marginals& probes) {
  if (names.empty()) return;
  std::vector<std::vector<std::string>> rows;
  for (Index i = 0; i < std::ssize(names); ++i) {
    rows.push_back({names[i], fmt::format("{:.6g}", probes.mean[i]),
                    fmt::format("{:.3g}", probes.std[i]),
                    fmt::format("{:.3g}", probes.prior_std[i])});
  }
  run.page.section("At the probes");
  run.page.table({"probe", "mean", "standard deviation", "before the readings"}, rows);
}

void show_states(Run& run, std::string_view heading, std::string_view explanation,
                 const std::optional<NodalMesh>& mesh, const std::vector<Marker>& markers,
                 std::span<const NodalField> states) {
  if (states.empty()) return;
  const Phase phase("report");
  const StatePictures pictures(run.comm, mesh, markers);
  const bool many = states.size() > 2;
  std::vector<std::string> figures;
  for (const NodalField& state : states.first(std::min(states.size(), most_thumbnails))) {
    figures.push_back(many ? pictures.thumbnail(state.name, state.values)
                           : pictures.figure(state.name, state.values));
  }
  run.page.section(heading,
                   fmt::format("{}{}", explanation, many ? "" : legend_for(mesh, markers)));
  run.page.figures(figures);
}

}  // namespace backcast
