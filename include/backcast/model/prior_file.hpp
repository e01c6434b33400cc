#pragma once

#include <filesystem>
#include <memory>

#include "backcast/model/file_rows.hpp"
#include "backcast/model/prior.hpp"

// Priors from matrix files, dense or sparse and of any rank. Collective.
namespace backcast {

/// From Gamma.
std::unique_ptr<Prior> read_covariance_prior(const FileRows& rows,
                                             const std::filesystem::path& source);

/// From an L with Gamma = L L^T.
std::unique_ptr<Prior> read_factor_prior(const FileRows& rows, const std::filesystem::path& source);

/// The sample covariance and mean of some states.
struct Ensemble {
  std::unique_ptr<Prior> prior;
  Vector mean;
};

/// The states are the columns, or else the rows if only they have the right length.
Ensemble read_ensemble(const FileRows& rows, const std::filesystem::path& source);

/// This rank's rows of one state: a vector, or the column `mean` or `value` of a table.
Vector read_state(const FileRows& rows, const std::filesystem::path& source);

}  // namespace backcast
