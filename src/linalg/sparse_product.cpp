// Products of AIJ matrices with blocks: one pass over the matrix and one exchange of ghost rows.
#include <petscsf.h>

#include "backcast/linalg/memory.hpp"
#include "backcast/linalg/shell.hpp"
#include "backcast/linalg/sparse.hpp"
#include "simd.hpp"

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

enum class Task { set, add, add_transposed };

struct SparseProduct {
  Task task;
  Index rows;
  const PetscInt* starts;
  const PetscInt* indices;
  const double* values;
  const BlockView& x;
  Block& y;
};

/// Fetches the full-width rows that lie some way ahead of these two.
BACKCAST_INLINE void prefetch_row(const void* source, const void* target) {
  constexpr int ahead = 32 * block_width * sizeof(double);
  for (const int bytes : {ahead, ahead + 64}) {
    __builtin_prefetch(static_cast<const char*>(source) + bytes);
    __builtin_prefetch(static_cast<const char*>(target) + bytes, 1);
  }
}

template <int widest>
struct SparseKernel {
  /// One row of the matrix with the columns from `first` on, as many at a time as fit in registers.
  template <Task task, int width>
  BACKCAST_INLINE static void row_part(const SparseProduct& p, const double* x, Index x_stride,
                                       double* y, Index columns, Index i, Index first) {
    constexpr int lanes = std::min(width, widest);
    constexpr int parts = width / lanes;
    using Part = typename Register<lanes>::Type;
    const PetscInt end = p.starts[i + 1];
    for (; first + width <= columns; first += width) {
      if constexpr (task == Task::add_transposed) {
        const Part* const source = reinterpret_cast<const Part*>(x + i * x_stride + first);
        for (PetscInt e = p.starts[i]; e < end; ++e) {
          Part* const target = reinterpret_cast<Part*>(y + p.indices[e] * columns + first);
          BACKCAST_UNROLL for (int j = 0; j < parts; ++j) target[j] += p.values[e] * source[j];
        }
      } else {
        Part* const target = reinterpret_cast<Part*>(y + i * columns + first);
        Part sum[parts] = {};
        for (PetscInt e = p.starts[i]; e < end; ++e) {
          const Part* const source =
              reinterpret_cast<const Part*>(x + p.indices[e] * x_stride + first);
          BACKCAST_UNROLL for (int j = 0; j < parts; ++j) sum[j] += p.values[e] * source[j];
          if (width >= 8 && e == end - 1) prefetch_row(source, target);
        }
        BACKCAST_UNROLL for (int j = 0; j < parts; ++j) target[j] =
            task == Task::add ? target[j] + sum[j] : sum[j];
      }
    }
    if constexpr (width > 1) row_part<task, width / 2>(p, x, x_stride, y, columns, i, first);
  }

  template <Task task>
  BACKCAST_INLINE static void pass(const SparseProduct& p) {
    const double* const x = p.x.data();
    const Index x_stride = p.x.outerStride();
    double* const y = p.y.data();
    const Index columns = p.y.cols();
    for (Index i = 0; i < p.rows; ++i) {
      if (task != Task::set && p.starts[i] == p.starts[i + 1]) continue;
      if (columns == 1) {
        row_part<task, 1>(p, x, x_stride, y, 1, i, 0);
      } else {
        row_part<task, block_width>(p, x, x_stride, y, columns, i, 0);
      }
    }
  }

  BACKCAST_INLINE static void run(const SparseProduct& given) {
    const SparseProduct p = given;
    if (p.task == Task::set) pass<Task::set>(p);
    if (p.task == Task::add) pass<Task::add>(p);
    if (p.task == Task::add_transposed) pass<Task::add_transposed>(p);
  }
};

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
    pass(transposed ? Task::add_transposed : Task::set, x, y);
    return y;
  }

  void add_times(const BlockView& x, Block& y) const { pass(Task::add, x, y); }

 private:
  void pass(Task task, const BlockView& x, Block& y) const {
    run_vectorised<SparseKernel>(SparseProduct{task, rows_, starts_, indices_, values_, x, y});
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
