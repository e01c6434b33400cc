#include "backcast/model/log_file.hpp"

#include <algorithm>
#include <numeric>
#include <unordered_map>

#include "backcast/petsc/comm.hpp"
#include "backcast/petsc/ledger.hpp"
#include "backcast/storage/table_writer.hpp"
#include "backcast/storage/text.hpp"
#include "log_clock.hpp"

namespace backcast {
namespace {

using Names = std::vector<std::string>;
using Source = std::pair<std::int32_t, std::size_t>;  // a sensor, and the column of its values

class SensorIndex {
 public:
  explicit SensorIndex(const Names& names) : count_(names.size()) {
    for (std::size_t i = 0; i < names.size(); ++i) {
      index_.emplace(fold(names[i]), static_cast<std::int32_t>(i));
    }
  }

  [[nodiscard]] std::size_t count() const { return count_; }

  [[nodiscard]] std::optional<std::int32_t> find(const Column& column) const {
    auto found = index_.find(fold(column.title));
    if (found == index_.end()) found = index_.find(column.name);
    return found == index_.end() ? std::nullopt : std::optional(found->second);
  }

 private:
  std::unordered_map<std::string, std::int32_t> index_;
  std::size_t count_;
};

// What a row would mean if it were the header.
struct Layout {
  std::optional<TimeColumns> time;
  std::vector<std::size_t> others;    // the other columns that have a title
  std::vector<Source> named;          // those with a sensor's name, by sensor
  std::optional<std::size_t> sensor;  // with `value`, for a row per reading
  std::optional<std::size_t> value;

  Layout(const Header& header, const SensorIndex& sensors) : time(TimeColumns::of(header)) {
    if (!time) return;
    for (std::size_t j = 0; j < header.columns.size(); ++j) {
      if (time->contains(j) || header.columns[j].title.empty()) continue;
      others.push_back(j);
      if (const auto found = sensors.find(header.columns[j])) named.emplace_back(*found, j);
    }
    std::ranges::sort(named);
    sensor = header.find({"sensor", "sensor name", "sensor id", "name", "channel", "tag", "id"});
    value = header.find({"value", "reading", "measurement"});
    if (sensor && !value && others.size() == 2) value = others[0] + others[1] - *sensor;
  }

  [[nodiscard]] bool is_long() const { return sensor && value && named.empty(); }
};

// The rows as the file has them, but with the readings of each in the order of the sensors.
class LogReader {
 public:
  LogReader(const std::filesystem::path& path, const Names& names, const LogOptions& options)
      : names_(names),
        options_(options),
        sensors_(names),
        table_(
            path, [this](const Header& header) { return likeness(header); },
            "the column 'time' and either each sensor's or 'sensor' and 'value'"),
        layout_(table_.header(), sensors_) {}

  Readings read(Names& notes) {
    const std::vector<Source> sources = layout_.is_long() ? std::vector<Source>() : wide_sources();
    Readings rows{.starts = {0}};
    std::optional<LogClock> clock;
    while (table_.next()) {
      for (const Source& source : layout_.is_long() ? long_source() : std::span(sources)) {
        const std::optional<double> value = table_.number_or_gap(source.second);
        if (!value) continue;
        rows.sensor.push_back(source.first);
        rows.values.push_back(*value);
      }
      if (rows.count() == rows.starts.back()) continue;
      rows.starts.push_back(rows.count());
      if (!clock) clock.emplace(table_, *layout_.time, options_);
      clock->read_row();
    }
    if (!clock) refuse_nothing_to_read();
    rows.times = clock->finish(notes);
    if (!strangers_.empty()) {
      notes.push_back(fmt::format("In {}, no sensor has the name {}, so that data is left out.",
                                  path(), listing(strangers_)));
    }
    return rows;
  }

 private:
  [[nodiscard]] std::string path() const { return table_.row().path(); }

  [[nodiscard]] int likeness(const Header& header) const {
    const Layout layout(header, sensors_);
    if (layout.others.empty()) return 0;
    if (layout.is_long() || !layout.named.empty()) return 3;
    return layout.others.size() == sensors_.count() ? 2 : 1;
  }

  [[noreturn]] void refuse_nothing_to_read() const {
    if (strangers_.empty()) throw InputError("{} has no readings: every cell is a gap", path());
    throw InputError("{} has no readings of the sensors {}, only of {}; make the names match",
                     path(), listing(names_), listing(strangers_));
  }

  std::vector<Source> wide_sources() {
    const std::vector<Column>& columns = table_.header().columns;
    const bool all_named = layout_.named.size() == std::min(layout_.others.size(), names_.size());
    if (options_.matching == Matching::by_position && !all_named) return sources_by_position();
    const auto twice = std::ranges::adjacent_find(layout_.named, {}, &Source::first);
    if (twice != layout_.named.end()) {
      throw InputError("{}: the columns {} and {} are both of the sensor {}; rename or remove one",
                       path(), twice->second + 1, (twice + 1)->second + 1,
                       excerpt(names_[twice->first]));
    }
    for (const std::size_t j : layout_.others) {
      if (!sensors_.find(columns[j])) strangers_.push_back(columns[j].title);
    }
    if (layout_.named.empty()) refuse_nothing_to_read();
    return layout_.named;
  }

  [[nodiscard]] std::vector<Source> sources_by_position() const {
    if (layout_.others.size() != names_.size()) {
      throw InputError(
          "{} has {} columns beside the time, and the model has {} outputs; give one "
          "column for each, in order, or name them {}",
          path(), layout_.others.size(), names_.size(), listing(names_));
    }
    std::vector<Source> sources;
    for (const std::size_t j : layout_.others) sources.emplace_back(sources.size(), j);
    return sources;
  }

  // Of the current row: one, or none for a name that no sensor has.
  std::span<const Source> long_source() {
    const std::string name(table_.text(*layout_.sensor));
    const auto [entry, is_new] = spellings_.try_emplace(name);
    if (is_new) {
      if (name.empty()) table_.row().fail("the row names no sensor; add the name");
      std::optional<std::int32_t> sensor = sensors_.find(make_column(name));
      if (!sensor && options_.matching == Matching::by_position) {
        sensor = sensors_.find(make_column("y" + name));
      }
      sensor ? entry->second.push_back({*sensor, *layout_.value}) : strangers_.push_back(name);
    }
    return entry->second;
  }

  const Names& names_;
  const LogOptions& options_;
  SensorIndex sensors_;
  TableReader table_;
  Layout layout_;
  std::unordered_map<std::string, std::vector<Source>> spellings_;
  Names strangers_;
};

// Sorts and merges the rows, and drops those before the start. The file's order leaves no trace.
Readings in_order(Readings rows) {
  if (rows.times[0] >= 0 &&
      std::ranges::adjacent_find(rows.times, std::greater_equal()) == rows.times.end()) {
    return rows;
  }
  std::vector<std::size_t> order(rows.times.size());
  std::iota(order.begin(), order.end(), 0);
  std::erase_if(order, [&](std::size_t row) { return rows.times[row] < 0; });
  std::ranges::sort(order, {}, [&](std::size_t row) { return rows.times[row]; });

  Readings sorted{.starts = {0}};
  sorted.sensor.reserve(rows.count());
  sorted.values.reserve(rows.count());
  std::vector<std::pair<std::int32_t, double>> at_once;
  for (auto row = order.begin(); row != order.end(); at_once.clear()) {
    sorted.times.push_back(rows.times[*row]);
    for (; row != order.end() && rows.times[*row] == sorted.times.back(); ++row) {
      for (Index k = rows.starts[*row]; k < rows.starts[*row + 1]; ++k) {
        at_once.emplace_back(rows.sensor[k], rows.values[k]);
      }
    }
    std::ranges::sort(at_once);
    for (const auto& [sensor, value] : at_once) {
      sorted.sensor.push_back(sensor);
      sorted.values.push_back(value);
    }
    sorted.starts.push_back(sorted.count());
  }
  return sorted;
}

void remark_on_coverage(const Readings& readings, const std::string& path, const Names& names,
                        Names& notes) {
  std::vector<bool> seen(names.size());
  Index repeats = 0;
  for (std::size_t i = 0; i < readings.times.size(); ++i) {
    for (Index k = readings.starts[i]; k < readings.starts[i + 1]; ++k) {
      seen[readings.sensor[k]] = true;
      repeats += k > readings.starts[i] && readings.sensor[k] == readings.sensor[k - 1] ? 1 : 0;
    }
  }
  Names silent;
  for (std::size_t sensor = 0; sensor < names.size(); ++sensor) {
    if (!seen[sensor]) silent.push_back(names[sensor]);
  }
  if (!silent.empty())
    notes.push_back(fmt::format("{} has no readings of {}.", path, listing(silent)));
  if (repeats > 0) {
    notes.push_back(
        fmt::format("In {}, {} readings repeat a sensor and a time. Each counts as "
                    "independent, so remove any that are copies.",
                    path, repeats));
  }
}

}  // namespace

Readings read_log(MPI_Comm comm, const std::filesystem::path& path, const Names& sensor_names,
                  const LogOptions& options) {
  Readings readings;
  Names notes;
  on_root(comm, [&] {
    readings = LogReader(path, sensor_names, options).read(notes);
    const Index listed = readings.count();
    readings = in_order(std::move(readings));
    if (readings.count() == 0) {
      throw InputError("every reading of {} is before -start {}; give an earlier start",
                       path.string(), options.start);
    }
    if (!std::isfinite(readings.times.back())) {
      throw InputError("{}: the times are too large for double precision", path.string());
    }
    if (readings.count() < listed) {
      notes.push_back(fmt::format("{} readings of {} are before -start, and are left out.",
                                  listed - readings.count(), path.string()));
    }
    remark_on_coverage(readings, path, sensor_names, notes);
  });
  broadcast_resizing(comm, readings.times);
  broadcast_resizing(comm, readings.starts);
  broadcast_resizing(comm, readings.sensor);
  broadcast_resizing(comm, readings.values);
  notes.resize(max_over(comm, std::ssize(notes)));
  for (std::string& remark : notes) {
    broadcast_resizing(comm, remark);
    note(remark);
  }
  return readings;
}

void write_log(MPI_Comm comm, const std::filesystem::path& path, const Readings& readings,
               const Names& sensor_names) {
  Names header{"time"};
  header.insert(header.end(), sensor_names.begin(), sensor_names.end());
  write_table(comm, path, header, [&](TableWriter& table) {
    std::vector<std::vector<double>> rows;  // several where a sensor was read more than once
    for (std::size_t i = 0; i < readings.times.size(); ++i, rows.clear()) {
      std::size_t row = 0;
      for (Index k = readings.starts[i]; k < readings.starts[i + 1]; ++k) {
        row = k > readings.starts[i] && readings.sensor[k] == readings.sensor[k - 1] ? row + 1 : 0;
        if (row == rows.size()) rows.emplace_back(sensor_names.size(), NAN);
        rows[row][readings.sensor[k]] = readings.values[k];
      }
      for (const std::vector<double>& values : rows) {
        table.cell(readings.times[i]);
        for (const double value : values) table.cell(value);
        table.end_row();
      }
    }
  });
}

}  // namespace backcast
