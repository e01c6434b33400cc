#include "backcast/model/observations.hpp"

#include <algorithm>
#include <numeric>

#include "backcast/linalg/dense.hpp"

namespace backcast {

Matrix Observations::Pattern::whiten(const Matrix& rows) const {
  const Matrix scaled = inverse_std.asDiagonal() * rows;
  return decorrelation.size() > 0 ? product(decorrelation, scaled) : scaled;
}

Observations::Observations(Readings readings, Noise noise)
    : readings_(std::move(readings)), noise_(std::move(noise)) {
  for (Index sensor = 0; sensor < noise_.std.size(); ++sensor) {
    singles_.push_back({{sensor}, Vector::Constant(1, 1 / noise_.std[sensor])});
  }
}

double Observations::first_time() const {
  const auto first = std::upper_bound(readings_.times.begin(), readings_.times.end(), 0.0);
  return first == readings_.times.end() ? 0 : *first;
}

double Observations::last_time() const {
  return readings_.times.empty() ? 0 : readings_.times.back();
}

const Observations::Pattern& Observations::pattern(const std::vector<Index>& sensors) const {
  const auto [entry, fresh] = patterns_.try_emplace(sensors);
  if (fresh) {
    entry->second = {sensors, noise_.std(sensors).cwiseInverse()};
    if (noise_.correlation.size() > 0) {
      const Index count = std::ssize(sensors);
      entry->second.decorrelation =
          solve(cholesky(noise_.correlation(sensors, sensors)), Matrix::Identity(count, count));
    }
  }
  return entry->second;
}

const Observations::Pattern& Observations::all_sensors() const {
  std::vector<Index> sensors(noise_.std.size());
  std::iota(sensors.begin(), sensors.end(), 0);
  return pattern(sensors);
}

void Observations::for_each_group(Index time, const GroupVisitor& visit) const {
  const Index first = readings_.starts[time];
  const Index end = readings_.starts[time + 1];
  if (noise_.correlation.size() == 0 && end - first != noise_.std.size()) {
    for (Index i = first; i < end; ++i) visit(singles_[readings_.sensor[i]], std::span(&i, 1));
    return;
  }
  // A sensor's second reading at one time goes with the others' second readings.
  for (Index repeat = 0, left = end - first; left > 0; ++repeat) {
    std::vector<Index> group;
    std::vector<Index> sensors;
    for (Index i = first, seen = 0; i < end; ++i) {
      seen = i > first && readings_.sensor[i] == readings_.sensor[i - 1] ? seen + 1 : 0;
      if (seen != repeat) continue;
      group.push_back(i);
      sensors.push_back(readings_.sensor[i]);
    }
    visit(pattern(sensors), group);
    left -= std::ssize(group);
  }
}

Matrix Observations::by_group(
    const Matrix& rows, const std::function<Matrix(const Pattern&, const Matrix&)>& map) const {
  Matrix result(rows.rows(), rows.cols());
  for (Index time = 0; time < std::ssize(readings_.times); ++time) {
    for_each_group(time, [&](const Pattern& group, std::span<const Index> readings) {
      result(readings, Eigen::all) = map(group, rows(readings, Eigen::all));
    });
  }
  return result;
}

Matrix Observations::whiten(const Matrix& rows) const {
  if (noise_.correlation.size() == 0) {
    return per_reading(noise_.std.cwiseInverse()).asDiagonal() * rows;
  }
  return by_group(rows, &Pattern::whiten);
}

Matrix Observations::weigh(const Matrix& rows) const {
  if (noise_.correlation.size() == 0) return whiten(whiten(rows));
  return by_group(rows, [](const Pattern& group, const Matrix& values) -> Matrix {
    return group.inverse_std.asDiagonal() * product_tn(group.decorrelation, group.whiten(values));
  });
}

Matrix Observations::colour(const Matrix& rows) const {
  const auto std = per_reading(noise_.std);
  if (noise_.correlation.size() == 0) return std.asDiagonal() * rows;
  return std.asDiagonal() * by_group(rows, [](const Pattern& group, const Matrix& values) {
           return solve(group.decorrelation, values);
         });
}

Vector Observations::per_reading(const Vector& per_sensor) const {
  return per_sensor(readings_.sensor);
}

Vector Observations::draw_noise(const Random& random) const {
  return colour(random.normal_block({0, 1}, {0, readings_.count()}).transpose());
}

}  // namespace backcast
