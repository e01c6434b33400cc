#include "backcast/model/site_file.hpp"

#include <map>

#include "backcast/petsc/ledger.hpp"
#include "backcast/storage/table_reader.hpp"
#include "backcast/storage/text.hpp"

namespace backcast {
namespace {

using Spellings = std::initializer_list<std::string_view>;

const Spellings name_titles = {"name",       "sensor", "probe", "sensor name",
                               "probe name", "id",     "label"};
const Spellings value_titles = {"value", "reading", "temperature", "u"};

// The columns x, y and z, as far as the table has them.
std::vector<std::size_t> axes_of(const TableReader& table) {
  std::vector<std::size_t> axes;
  std::string unit;
  for (const std::string_view axis : {"x", "y", "z"}) {
    const std::optional<std::size_t> column = table.column({axis});
    if (!column) continue;
    const std::string& own_unit = table.header().columns[*column].unit;
    if (std::ssize(axes) != axis[0] - 'x') {
      throw InputError("{} has the column {} but not {}; add it", table.row().path().string(), axis,
                       "xy"[axes.size()]);
    }
    if (!unit.empty() && !own_unit.empty() && own_unit != unit) {
      throw InputError("{} has coordinates in both {} and {}; give them all in the mesh's unit",
                       table.row().path().string(), excerpt(unit), excerpt(own_unit));
    }
    if (!own_unit.empty()) unit = own_unit;
    axes.push_back(*column);
  }
  return axes;
}

// A misspelt optional column would otherwise change the answer without a word.
void remark_on_unused(const TableReader& table, std::vector<std::size_t> used,
                      std::initializer_list<std::optional<std::size_t>> also_used) {
  for (const std::optional<std::size_t>& column : also_used) {
    if (column) used.push_back(*column);
  }
  std::vector<std::string> unused;
  for (std::size_t j = 0; j < table.header().columns.size(); ++j) {
    const std::string& title = table.header().columns[j].title;
    if (!title.empty() && std::ranges::count(used, j) == 0) unused.push_back(title);
  }
  if (unused.empty()) return;
  note(fmt::format("In {}, these columns are not used: {}.", table.row().path().string(),
                   listing(unused)));
}

bool is_filled(const TableReader& table, std::optional<std::size_t> column) {
  return column && table.has(*column) && !is_gap(table.text(*column));
}

SiteTable parse_sites(const std::filesystem::path& path) {
  const auto likeness = [](const Header& header) {
    return header.find(name_titles) && header.find({"x", "region"}) ? 1 : 0;
  };
  TableReader table(path, likeness, "the columns name,x[,y[,z]]");
  const std::size_t name = *table.column(name_titles);
  const std::vector<std::size_t> axes = axes_of(table);
  const auto std = table.column({"std", "noise std", "sigma", "stdev", "std dev", "sd"});
  const auto radius = table.column({"radius"});
  const auto region = table.column({"region"});
  remark_on_unused(table, axes,
                   {name, std, radius, region, table.column({"gain"})});  // design writes it

  SiteTable result;
  std::map<std::string, std::int64_t> lines;
  while (table.next()) {
    const Records& row = table.row();
    Site& site = result.sites.emplace_back();
    site.name = table.text(name);
    site.origin = fmt::format("{}:{}", path.string(), row.line());
    if (site.name.empty()) row.fail("the name is empty; give one");
    if (const auto [first, is_new] = lines.emplace(fold(site.name), row.line()); !is_new) {
      row.fail(
          "the name {} is a duplicate of that on line {}; make the names differ by more than "
          "letter case",
          excerpt(site.name), first->second);
    }
    if (is_filled(table, region)) site.region = table.text(*region);
    if (site.region.empty() && axes.empty()) row.fail("the region is empty; give one");
    if (site.region.empty() || (!axes.empty() && is_filled(table, axes[0]))) {
      for (const std::size_t axis : axes) site.position.push_back(table.number(axis));
    }
    if (is_filled(table, radius)) site.radius = table.number(*radius);
    if (site.radius < 0) row.fail("the radius is {}; it cannot be negative", site.radius);
    std::optional<double>& noise = result.std.emplace_back();
    if (is_filled(table, std)) noise = table.number(*std);
    if (noise && *noise <= 0) row.fail("the std is {}; it must be positive", *noise);
  }
  return result;
}

}  // namespace

std::vector<std::string> SiteTable::names() const {
  std::vector<std::string> result;
  for (const Site& site : sites) result.push_back(site.name);
  return result;
}

// The file is small, so each rank reads it.
SiteTable read_sites(MPI_Comm comm, const std::filesystem::path& path) {
  SiteTable table;
  together(comm, [&] { table = parse_sites(path); });
  return table;
}

PointValues read_field(MPI_Comm comm, const std::filesystem::path& path) {
  std::vector<double> rows;  // the coordinates, then the value
  auto lines = std::make_shared<std::vector<std::int64_t>>();
  on_root(comm, [&] {
    const auto likeness = [](const Header& header) {
      return header.find({"x"}) && header.find(value_titles) ? 1 : 0;
    };
    TableReader table(path, likeness, "the columns x[,y[,z]],value");
    std::vector<std::size_t> columns = axes_of(table);
    columns.push_back(*table.column(value_titles));
    remark_on_unused(table, columns, {});
    while (table.next()) {
      for (const std::size_t column : columns) rows.push_back(table.number(column));
      lines->push_back(table.row().line());
    }
  });
  broadcast_resizing(comm, rows);
  broadcast_resizing(comm, *lines);
  const Index count = std::ssize(*lines);
  const auto table = Block::Map(rows.data(), count, std::ssize(rows) / count);
  return {table.leftCols(table.cols() - 1), table.rightCols(1), path,
          [path, lines](Index row) { return fmt::format("{}:{}", path.string(), (*lines)[row]); }};
}

}  // namespace backcast
