#include "backcast/model/noise_file.hpp"

#include "backcast/linalg/block.hpp"
#include "backcast/linalg/dense.hpp"
#include "backcast/storage/matrix_file.hpp"
#include "backcast/storage/text.hpp"

namespace backcast {
namespace {

using Names = std::vector<std::string>;

// Where each sensor is among the titles.
std::vector<Index> places(const Names& sensors, Names titles, const std::string& source) {
  std::ranges::transform(titles, titles.begin(), fold);
  std::vector<Index> found;
  for (const std::string& sensor : sensors) {
    const std::string name = fold(sensor);
    if (std::ranges::count(titles, name) != 1) {
      throw InputError("{} must name the sensor {} once, or else name none", source,
                       excerpt(sensor));
    }
    found.push_back(std::ranges::find(titles, name) - titles.begin());
  }
  return found;
}

Matrix read_in_order(const std::string& source, const Names& sensors) {
  StoredMatrix file = read_matrix(source);
  const Names columns = file.column_names;
  const Names rows = file.row_names.empty() ? columns : file.row_names;
  if (file.rows() != file.cols() || (columns.empty() && file.rows() != std::ssize(sensors))) {
    throw InputError("{} is {} x {}, but must have a row and a column for each of the {} sensors",
                     source, file.rows(), file.cols(), sensors.size());
  }
  Matrix covariance = std::move(file).dense();
  if (columns.empty()) return covariance;
  return covariance(places(sensors, rows, source), places(sensors, columns, source));
}

}  // namespace

Noise read_noise_covariance(MPI_Comm comm, const std::filesystem::path& source,
                            const Names& sensor_names) {
  Matrix std;
  Matrix correlation;
  on_root(comm, [&] {
    const Matrix covariance = read_in_order(source, sensor_names);
    std = covariance.diagonal().cwiseSqrt();
    correlation = covariance.cwiseQuotient(product_nt(std, std));
    const auto invalid = [&](const char* problem) {
      return InputError("{}: the noise covariance {}", source.string(), problem);
    };
    if (!correlation.allFinite()) throw invalid("needs a positive variance for every sensor");
    if ((correlation - correlation.transpose()).lpNorm<Eigen::Infinity>() > 1e-6) {
      throw invalid("is not symmetric; give both its triangles");
    }
    correlation = (correlation + correlation.transpose()).eval() / 2;
    if (correlation.isDiagonal(0)) {
      correlation.resize(0, 0);
    } else if (symmetric_eigen(correlation).values[0] < 1e-12) {
      throw invalid("is indefinite or singular; it must be positive definite");
    }
  });
  broadcast(comm, std);
  broadcast(comm, correlation);
  return {std, correlation};
}

}  // namespace backcast
