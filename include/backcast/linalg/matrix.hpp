#pragma once

#include <Eigen/Core>

namespace backcast {

using Index = Eigen::Index;
using Vector = Eigen::VectorXd;

/// A small dense matrix that every rank holds whole.
using Matrix = Eigen::MatrixXd;

/// This rank's rows of a tall matrix. Rows are contiguous, so that a sparse product or a
/// triangular solve handles all the columns in one pass over its matrix.
using Block = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

/// A borrowed Block, or a range of its rows and columns.
using BlockView = Eigen::Ref<const Block>;

/// Columns per Block that make solves and products efficient without wasting memory.
constexpr Index block_width = 16;

}  // namespace backcast
