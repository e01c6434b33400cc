// Products of AIJ matrices with blocks: one pass over the matrix and one exchange of ghost rows.
#include <petscsf.h>

#include "backcast/linalg/memory.hpp"
#include "backcast/linalg/shell.hpp"
#include "backcast/linalg/sparse.hpp"

namespace backcast {
namespace {

Block column_by_column(Mat matrix, const BlockView& block, bool transposed) {
  OwnedVec x;
  OwnedVec y;
  check(MatCreateVecs(matrix, x.out(), y.out()));
  if (transposed) std::swap(x, y);
  Block result(read(y).size(), block.cols());
  for (Index j = 0; j < block.cols(); ++j) {
    write(x, block.col(j));
    check(transposed ? MatMultTranspose(matrix, x, y) : MatMult(matrix, x, y));
    result.col(j) = read(y);
  }
  return result;
}

bool has_type(Mat matrix, MatType type) {
  PetscBool same = PETSC_FALSE;
  check(PetscObjectTypeCompare(reinterpret_cast<PetscObject>(matrix), type, &same));
  return same == PETSC_TRUE;
}

/// The arrays of a sequential AIJ matrix, borrowed.
class Csr {
 public:
  explicit Csr(Mat matrix) : matrix_(matrix) {
    check(MatGetSize(matrix, nullptr, &columns_));
    check(MatGetRowIJ(matrix, 0, PETSC_FALSE, PETSC_FALSE, &rows_, &starts_, &indices_, &done_));
    check(MatSeqAIJGetArrayRead(matrix, &values_));
  }
  ~Csr() {
    (void)MatSeqAIJRestoreArrayRead(matrix_, &values_);
    (void)MatRestoreRowIJ(matrix_, 0, PETSC_FALSE, PETSC_FALSE, &rows_, &starts_, &indices_,
                          &done_);
  }
  Csr(const Csr&) = delete;
  Csr& operator=(const Csr&) = delete;

  [[nodiscard]] Index columns() const { return columns_; }

  [[nodiscard]] Block times(const BlockView& x, bool transposed) const {
    Block y(transposed ? columns_ : rows_, x.cols());
    prefer_huge_pages(y.data(), y.size());
    if (transposed) y.setZero();
    transposed ? pass<Task::add_transposed>(x, y) : pass<Task::set>(x, y);
    return y;
  }

  void add_times(const BlockView& x, Block& y) const { pass<Task::add>(x, y); }

 private:
  enum class Task { set, add, add_transposed };

  template <Task task>
  void pass(const BlockView& x, Block& y) const {
    for (Index i = 0; i < rows_; ++i) {
      if (task != Task::set && starts_[i] == starts_[i + 1]) continue;
      if (x.cols() == 1) {
        row_part<task, 1>(i, 0, x, y);
      } else {
        row_part<task, block_width>(i, 0, x, y);
      }
    }
  }

  /// One row of the matrix with the columns from `first` on, as many at a time as fit in registers.
  template <Task task, int width>
  EIGEN_ALWAYS_INLINE void row_part(Index i, Index first, const BlockView& x, Block& y) const {
    using Part = Eigen::Matrix<double, 1, width>;
    for (; first + width <= x.cols(); first += width) {
      const auto part = [first](auto& block, Index row) {
        return block.template block<1, width>(row, first);
      };
      if constexpr (task == Task::add_transposed) {
        const Part source = part(x, i);
        for (PetscInt e = starts_[i]; e < starts_[i + 1]; ++e)
          part(y, indices_[e]) += values_[e] * source;
      } else {
        Part sum = task == Task::add ? Part(part(y, i)) : Part::Zero();
        for (PetscInt e = starts_[i]; e < starts_[i + 1]; ++e)
          sum += values_[e] * part(x, indices_[e]);
        part(y, i) = sum;
      }
    }
    if constexpr (width > 1) row_part<task, width / 2>(i, first, x, y);
  }

  Mat matrix_;
  PetscInt rows_ = 0;
  PetscInt columns_ = 0;
  const PetscInt* starts_ = nullptr;
  const PetscInt* indices_ = nullptr;
  const double* values_ = nullptr;
  PetscBool done_ = PETSC_FALSE;
};

/// Who owns each column of the off-diagonal part. It stays with the matrix.
struct Ghosts {
  Owned<PetscSF, PetscSFDestroy> forest;
  PetscObjectState pattern = -1;
};

PetscSF ghost_forest(Mat matrix, Index count, const PetscInt* columns) {
  constexpr const char* name = "backcast_ghosts";
  PetscObject container = nullptr;
  void* kept = nullptr;
  check(PetscObjectQuery(reinterpret_cast<PetscObject>(matrix), name, &container));
  if (container != nullptr) {
    check(PetscContainerGetPointer(reinterpret_cast<PetscContainer>(container), &kept));
  }
  Ghosts* const ghosts = kept != nullptr ? static_cast<Ghosts*>(kept)
                                         : attach(matrix, name, std::make_unique<Ghosts>());
  PetscObjectState pattern = 0;
  check(MatGetNonzeroState(matrix, &pattern));
  if (std::exchange(ghosts->pattern, pattern) != pattern) {
    PetscLayout layout = nullptr;
    check(MatGetLayouts(matrix, nullptr, &layout));
    check(PetscSFCreate(comm_of(matrix), ghosts->forest.out()));
    check(PetscSFSetGraphLayout(ghosts->forest, layout, static_cast<PetscInt>(count), nullptr,
                                PETSC_COPY_VALUES, columns));
  }
  return ghosts->forest;
}

/// A row of a block as an MPI type. PETSc keeps its buffers by the type's handle, so these stay.
MPI_Datatype row_type(Index columns) {
  static std::map<Index, MPI_Datatype> types{{1, MPI_DOUBLE}};
  const auto [entry, is_new] = types.try_emplace(columns);
  if (is_new) {
    MPI_Type_contiguous(static_cast<int>(columns), MPI_DOUBLE, &entry->second);
    MPI_Type_commit(&entry->second);
  }
  return entry->second;
}

Block distributed_product(Mat matrix, const BlockView& x, bool transposed) {
  Mat diagonal = nullptr;
  Mat off_diagonal = nullptr;
  const PetscInt* ghost_columns = nullptr;
  check(MatMPIAIJGetSeqAIJ(matrix, &diagonal, &off_diagonal, &ghost_columns));
  const Csr near(diagonal);
  const Csr far(off_diagonal);
  const PetscSF forest = ghost_forest(matrix, far.columns(), ghost_columns);
  const MPI_Datatype row = row_type(x.cols());
  if (transposed) {
    const Block ghosts = far.times(x, true);
    Block y = near.times(x, true);
    check(PetscSFReduceBegin(forest, row, ghosts.data(), y.data(), MPI_SUM));
    check(PetscSFReduceEnd(forest, row, ghosts.data(), y.data(), MPI_SUM));
    return y;
  }
  const Block packed = x.outerStride() == x.cols() ? Block() : Block(x);
  const double* const source = packed.size() > 0 ? packed.data() : x.data();
  Block ghosts(far.columns(), x.cols());
  check(PetscSFBcastBegin(forest, row, source, ghosts.data(), MPI_REPLACE));
  Block y = near.times(x, false);
  check(PetscSFBcastEnd(forest, row, source, ghosts.data(), MPI_REPLACE));
  far.add_times(ghosts, y);
  return y;
}

Block product(Mat matrix, const BlockView& x, bool transposed) {
  if (has_type(matrix, MATSEQAIJ)) return Csr(matrix).times(x, transposed);
  if (has_type(matrix, MATMPIAIJ) && x.cols() > 0)
    return distributed_product(matrix, x, transposed);
  return column_by_column(matrix, x, transposed);
}

}  // namespace

Block multiply(Mat matrix, const BlockView& block) { return product(matrix, block, false); }

Block multiply_transpose(Mat matrix, const BlockView& block) {
  return product(matrix, block, true);
}

}  // namespace backcast
