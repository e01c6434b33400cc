#include "backcast/propagate/timeline.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "backcast/linalg/row_stream.hpp"

namespace backcast {
namespace {

// Chebyshev points of the second kind. So many hold any decaying exponential to rounding while
// the time doubles.
constexpr Index node_count = 22;
constexpr Index fewest_times = 3 * node_count / 2;  // that are worth a panel

double node_angle(Index node) {
  return std::numbers::pi * static_cast<double>(node) / (node_count - 1);
}

// Both the barycentric weights and, up to a factor, the last Chebyshev coefficient's.
double alternating_weight(Index node) {
  return (node % 2 == 0 ? 1 : -1) * (node == 0 || node == node_count - 1 ? 0.5 : 1);
}

// The size of the last two Chebyshev coefficients of each column.
Vector roughness_of(const std::vector<Matrix>& values) {
  Matrix last = Matrix::Zero(values[0].rows(), values[0].cols());
  Matrix before_last = last;
  for (Index node = 0; node < node_count; ++node) {
    last += alternating_weight(node) * values[node];
    before_last += alternating_weight(node) * std::cos(node_angle(node)) * values[node];
  }
  return last.cwiseAbs().cwiseMax(before_last.cwiseAbs()).colwise().maxCoeff() / node_count;
}

}  // namespace

// The times from first to before end, and the responses at the nodes. One time is its own node.
struct Timeline::Panel {
  Index first;
  Index end;
  Eigen::ArrayXd nodes;
  std::vector<Matrix> values;

  [[nodiscard]] Eigen::RowVectorXd interpolation(double t) const {
    static const Eigen::ArrayXd weights =
        Eigen::ArrayXd::NullaryExpr(node_count, [](Index i) { return alternating_weight(i); });
    if ((nodes == t).any()) return (nodes == t).cast<double>();
    const Eigen::RowVectorXd terms = weights / (t - nodes);
    return terms / terms.sum();
  }

  // The sum of the nodes' values with these weights.
  [[nodiscard]] Matrix mix(const Eigen::RowVectorXd& weights,
                           std::span<const Index> sensors) const {
    Matrix sum = Matrix::Zero(std::ssize(sensors), values[0].cols());
    for (Index node = 0; node < nodes.size(); ++node) {
      if (weights[node] != 0) sum += weights[node] * values[node](sensors, Eigen::all);
    }
    return sum;
  }
};

Timeline::Timeline(const Observations& observations, Vector values)
    : observations_(&observations), values_(std::move(values)) {}

void Timeline::for_each_panel(std::span<const Response> responses,
                              const std::function<void(const Panel&)>& visit) const {
  const std::vector<double>& times = observations_->readings().times;
  std::vector<double> largest(responses.size(), 0);
  Index columns = 0;
  for (const Response& response : responses) columns += response.columns;
  const auto evaluate = [&](double t) {
    Matrix all(observations_->noise().std.size(), columns);
    Index column = 0;
    for (std::size_t i = 0; i < responses.size(); column += responses[i++].columns) {
      auto mine = all.middleCols(column, responses[i].columns);
      mine = responses[i].at(t);
      if (mine.size() > 0) largest[i] = std::max(largest[i], mine.cwiseAbs().maxCoeff());
    }
    return all;
  };
  const auto is_smooth = [&](const Panel& panel) {
    const Vector roughness = roughness_of(panel.values);
    Index column = 0;
    for (std::size_t i = 0; i < responses.size(); column += responses[i++].columns) {
      const auto mine = roughness.segment(column, responses[i].columns).array();
      if ((mine > responses[i].roughness * largest[i]).any()) return false;
    }
    return true;
  };

  // A width that was too much for a polynomial is not tried again until the time has doubled.
  double rough_from = 0;
  double rough_width = 0;
  std::vector<std::pair<Index, Index>> pending = {{0, std::ssize(times)}};
  while (!pending.empty()) {
    const auto [first, end] = pending.back();
    pending.pop_back();
    if (end - first < fewest_times) {
      for (Index i = first; i < end; ++i) {
        visit({i, i + 1, Eigen::ArrayXd::Constant(1, times[i]), {evaluate(times[i])}});
      }
      continue;
    }
    const double from = times[first];
    const double to = times[end - 1];
    if (to <= 2 * from && (from >= 2 * rough_from || to - from < 0.7 * rough_width)) {
      Panel panel{first, end, Eigen::ArrayXd(node_count)};
      for (Index node = 0; node < node_count; ++node) {
        panel.nodes[node] = std::lerp(from, to, (1 - std::cos(node_angle(node))) / 2);
        panel.values.push_back(evaluate(panel.nodes[node]));
      }
      if (is_smooth(panel)) {
        visit(panel);
        continue;
      }
      rough_from = from;
      rough_width = to - from;
    }
    const double cut = to <= 2 * from ? std::midpoint(from, to) : to / 2;
    const Index middle = std::upper_bound(times.begin(), times.end(), cut) - times.begin();
    pending.emplace_back(middle, end);
    pending.emplace_back(first, middle);
  }
}

std::vector<Timeline::Channel> Timeline::channels(const Panel& panel) const {
  const Index nodes = panel.nodes.size();
  std::vector<const Observations::Pattern*> patterns;
  std::map<const Observations::Pattern*, RowStream> streams;
  for (Index time = panel.first; time < panel.end; ++time) {
    const Eigen::RowVectorXd weights = panel.interpolation(observations_->readings().times[time]);
    observations_->for_each_group(
        time, [&](const Observations::Pattern& pattern, std::span<const Index> readings) {
          Matrix row = Matrix::Zero(1, nodes + std::ssize(readings));
          row.leftCols(nodes) = weights;
          if (values_.size() > 0)
            row.rightCols(std::ssize(readings)) = values_(readings).transpose();
          const auto [stream, fresh] = streams.try_emplace(&pattern, row.cols());
          if (fresh) patterns.push_back(&pattern);
          stream->second.add(row);
        });
  }
  std::vector<Channel> result;
  for (const Observations::Pattern* pattern : patterns) {
    const Matrix r = streams.at(pattern).finish();
    result.push_back({pattern, r.leftCols(nodes), r.rightCols(r.cols() - nodes)});
  }
  return result;
}

void Timeline::for_each_channel(
    std::span<const Response> responses,
    const std::function<void(const Panel&, const Channel&)>& visit) const {
  for_each_panel(responses, [&](const Panel& panel) {
    if (panel.nodes.size() == 1) {
      for (const Channel& channel : channels(panel)) visit(panel, channel);
      return;
    }
    const auto [known, fresh] = condensed_.try_emplace({panel.first, panel.end});
    if (fresh) known->second = channels(panel);
    for (const Channel& channel : known->second) visit(panel, channel);
  });
}

void Timeline::for_each_condensed(
    const Response& response,
    const std::function<void(std::span<const Index>, const Matrix&)>& visit) const {
  for_each_channel(std::span(&response, 1), [&](const Panel& panel, const Channel& channel) {
    const std::vector<Index>& sensors = channel.pattern->sensors;
    for (Index i = 0; i < std::min(channel.weights.rows(), channel.weights.cols()); ++i)
      visit(sensors, panel.mix(channel.weights.row(i), sensors));
  });
}

Information Timeline::condense(std::span<const Response> responses) const {
  Index columns = 0;
  for (const Response& response : responses) columns += response.columns;
  RowStream stream(columns + 1);
  double unexplained = 0;  // by any polynomial
  for_each_channel(responses, [&](const Panel& panel, const Channel& channel) {
    const auto& [pattern, weights, values] = channel;
    const Matrix data = pattern->whiten(values.transpose());
    const Index rows = std::min(weights.rows(), weights.cols());
    unexplained += data.rightCols(data.cols() - rows).squaredNorm();
    for (Index i = 0; i < rows; ++i) {
      stream.add(beside(pattern->whiten(panel.mix(weights.row(i), pattern->sensors)), data.col(i)));
    }
  });
  stream.add(beside(Matrix::Zero(1, columns), Matrix::Constant(1, 1, std::sqrt(unexplained))));
  const Matrix r = stream.finish();
  return {r.leftCols(columns), r.col(columns)};
}

Matrix Timeline::predict(const Response& response) const {
  const Readings& readings = observations_->readings();
  Block result(readings.count(), response.columns);
  for_each_panel(std::span(&response, 1), [&](const Panel& panel) {
    std::vector<Matrix> by_sensor(panel.values[0].rows(),
                                  Matrix(panel.nodes.size(), result.cols()));
    for (Index sensor = 0; sensor < std::ssize(by_sensor); ++sensor) {
      for (Index node = 0; node < panel.nodes.size(); ++node) {
        by_sensor[sensor].row(node) = panel.values[node].row(sensor);
      }
    }
    for (Index time = panel.first; time < panel.end; ++time) {
      const Eigen::RowVectorXd weights = panel.interpolation(readings.times[time]);
      for (Index i = readings.starts[time]; i < readings.starts[time + 1]; ++i) {
        result.row(i) = weights.lazyProduct(by_sensor[readings.sensor[i]]);
      }
    }
  });
  return result;
}

}  // namespace backcast
