#include "backcast/model/prior_file.hpp"

#include "backcast/model/factor_prior.hpp"
#include "backcast/model/mat_prior.hpp"
#include "backcast/storage/matrix_file.hpp"
#include "backcast/storage/text.hpp"
#include "covariance_factor.hpp"

namespace backcast {
namespace {

namespace fs = std::filesystem;

// A matrix with up to this many entries is cheap to hold and factor dense.
constexpr Index small_matrix = 1'000'000;

[[noreturn]] void fail_shape(const fs::path& source, const StoredMatrix& matrix,
                             const std::string& wanted) {
  throw InputError("{} is {} x {}, but must {}", source.string(), matrix.rows(), matrix.cols(),
                   wanted);
}

// Dense where that is cheap or where it saves memory.
bool stays_sparse(const StoredMatrix& matrix) {
  const auto* const sparse = std::get_if<SparseRows>(&matrix.entries);
  const double size = static_cast<double>(matrix.rows()) * static_cast<double>(matrix.cols());
  return sparse != nullptr && size > small_matrix &&
         static_cast<double>(sparse->nonZeros()) < size / 4;
}

void require_some_variance(const FileRows& rows, const Prior& prior, const fs::path& source) {
  const Vector variances = prior.variance(0).value().values;
  const double total = sum_over(rows.comm(), variances.sum());
  if (total > 0 && std::isfinite(total)) return;
  throw InputError(
      "{}: the prior's variances add up to {}; give a prior that is uncertain about "
      "some unknown, within the range of double precision",
      source.string(), total);
}

// The factor is on rank 0.
std::unique_ptr<Prior> spread(const FileRows& rows, StoredMatrix factor, const fs::path& source) {
  std::unique_ptr<Prior> prior;
  if (any_rank(rows.comm(), stays_sparse(factor))) {
    prior = sparse_factor_prior(rows.comm(), rows.scatter(std::move(factor).sparse()));
  } else {
    prior = std::make_unique<FactorPrior>(rows.comm(), rows.scatter(std::move(factor).dense()));
  }
  require_some_variance(rows, *prior, source);
  return prior;
}

// With a row per state, whichever way the file has them.
Matrix by_states(const FileRows& rows, StoredMatrix matrix, const fs::path& source) {
  if (matrix.rows() == rows.total()) return std::move(matrix).dense();
  if (matrix.cols() == rows.total()) return std::move(matrix).dense().transpose();
  fail_shape(source, matrix, fmt::format("have {} values for each state", rows.total()));
}

}  // namespace

std::unique_ptr<Prior> read_covariance_prior(const FileRows& rows, const fs::path& source) {
  StoredMatrix factor;
  on_root(rows.comm(), [&] {
    StoredMatrix covariance = read_matrix(source);
    if (covariance.rows() != rows.total() || covariance.cols() != rows.total()) {
      fail_shape(source, covariance,
                 fmt::format("be {0} x {0} for a covariance; see -prior_type", rows.total()));
    }
    if (stays_sparse(covariance)) {
      factor.entries = covariance_factor(std::move(covariance).sparse(), source);
    } else {
      factor.entries = covariance_factor(std::move(covariance).dense(), source);
    }
  });
  return spread(rows, std::move(factor), source);
}

std::unique_ptr<Prior> read_factor_prior(const FileRows& rows, const fs::path& source) {
  StoredMatrix factor;
  on_root(rows.comm(), [&] {
    factor = read_matrix(source);
    if (factor.rows() == rows.total()) return;
    fail_shape(source, factor,
               fmt::format("have {} rows, as the L of a covariance L L^T", rows.total()));
  });
  return spread(rows, std::move(factor), source);
}

Ensemble read_ensemble(const FileRows& rows, const fs::path& source) {
  Matrix states;
  Matrix mean;
  on_root(rows.comm(), [&] {
    states = by_states(rows, read_matrix(source), source);
    if (states.cols() < 2) {
      throw InputError("{} has one state, and an ensemble needs at least two", source.string());
    }
    mean = states.rowwise().mean();
    states.colwise() -= mean.col(0);
    states /= std::sqrt(static_cast<double>(states.cols() - 1));
  });
  return {spread(rows, {std::move(states)}, source), rows.scatter(mean)};
}

Vector read_state(const FileRows& rows, const fs::path& source) {
  Matrix state;
  on_root(rows.comm(), [&] {
    StoredMatrix table = read_matrix(source);
    const auto named = std::ranges::find_if(table.column_names, [](const std::string& name) {
      return fold(name) == "mean" || fold(name) == "value";
    });
    if (named != table.column_names.end()) {
      table.entries =
          Matrix(std::get<Matrix>(table.entries).col(named - table.column_names.begin()));
    }
    if (table.rows() * table.cols() != rows.total()) {
      fail_shape(source, table, fmt::format("be a vector of {} values", rows.total()));
    }
    state = by_states(rows, std::move(table), source);
  });
  return rows.scatter(state);
}

}  // namespace backcast
