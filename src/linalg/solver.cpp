// The choice among the methods for K + s M.
#include "backcast/linalg/solver.hpp"

#include <numeric>

#include "backcast/linalg/block.hpp"
#include "backcast/linalg/checkpoint.hpp"
#include "backcast/petsc/ledger.hpp"
#include "ksp_solver.hpp"
#include "substructures.hpp"

namespace backcast {
namespace {

/// LU factors hold both triangles, with their indices, and pivoting adds to them.
constexpr double lu_per_cholesky = 3;

/// A factorisation is worth its flops up to the time of a few hundred multigrid solves.
constexpr double affordable_flops = 2e12;
constexpr double affordable_flops_per_row = 3e7;

/// Enters its lifetime in the ledger.
class Stopwatch {
 public:
  ~Stopwatch() { ledger().solver_seconds += MPI_Wtime() - start_; }

 private:
  double start_ = MPI_Wtime();
};

/// Both solves of a Solver, as one function of the right-hand side and of whether to transpose.
template <class Function>
std::unique_ptr<Solver> solver_from(Function function) {
  struct Adapter : Solver {
    explicit Adapter(Function&& given) : apply(std::move(given)) {}
    Block solve(const BlockView& rhs) const override { return apply(rhs, false); }
    Block solve_transpose(const BlockView& rhs) const override { return apply(rhs, true); }
    Function apply;
  };
  return std::make_unique<Adapter>(std::move(function));
}

Block apply(const Solver& solver, const BlockView& rhs, bool transposed) {
  return transposed ? solver.solve_transpose(rhs) : solver.solve(rhs);
}

/// Keeps the ledger and the checkpoint for a solver. If the checkpoint knows that the
/// factorisation succeeds, that waits for the first solve which the checkpoint lacks.
class RecordedSolver final : public Solver {
 public:
  RecordedSolver(MPI_Comm comm, StageInputs matrix, std::function<IndefiniteSolver()> make)
      : comm_(comm), matrix_(std::move(matrix)), make_(std::move(make)) {
    checkpointed(comm_, matrix_, {&negative_},
                 [&] { negative_.setConstant(1, 1, static_cast<double>(made().negative)); });
  }

  [[nodiscard]] Block solve(const BlockView& rhs) const override { return recorded(rhs, false); }
  [[nodiscard]] Block solve_transpose(const BlockView& rhs) const override {
    return recorded(rhs, true);
  }
  [[nodiscard]] Index negative() const { return static_cast<Index>(negative_(0, 0)); }

 private:
  const IndefiniteSolver& made() const {
    if (!made_.solver) {
      const Stopwatch setting_up;
      ++ledger().factorisations;
      made_ = make_();
    }
    return made_;
  }

  [[nodiscard]] Block recorded(const BlockView& rhs, bool transposed) const {
    const StageInputs inputs = [&](Digest& digest) {
      matrix_(digest.add(transposed ? "transposed solve" : "solve").add(rhs));
    };
    Block solution;
    checkpointed(comm_, matrix_ ? inputs : nullptr, {&solution}, [&] {
      const Solver& solver = *made().solver;
      const Stopwatch solving;
      ledger().solves += rhs.cols();
      solution = apply(solver, rhs, transposed);
    });
    return solution;
  }

  MPI_Comm comm_;
  StageInputs matrix_;
  std::function<IndefiniteSolver()> make_;
  mutable IndefiniteSolver made_;
  Block negative_;
};

/// The whole matrix on the ranks that want it, and an empty one on the others.
OwnedMat gather_matrix(Mat matrix, bool wanted) {
  if (matrix == nullptr) return {};
  const OwnedMat sparse = make_sparse(comm_of(matrix), local_rows(matrix));
  OwnedIS rows;
  check(ISCreateStride(PETSC_COMM_SELF, wanted ? static_cast<PetscInt>(global_rows(matrix)) : 0, 0,
                       1, rows.out()));
  const IS list = rows;
  Mat* parts = nullptr;
  check(MatCreateSubMatrices(sparse, 1, &list, &list, MAT_INITIAL_MATRIX, &parts));
  OwnedMat whole;
  check(MatDuplicate(parts[0], MAT_COPY_VALUES, whole.out()));
  check(MatDestroySubMatrices(1, &parts));
  return whole;
}

/// The real form [A -B; B A] of A + i B, with the two parts of each unknown side by side.
OwnedMat real_form(MPI_Comm comm, const SparseRows& real, const SparseRows& imaginary) {
  std::vector<Eigen::Triplet<double, PetscInt>> entries;
  for (Index i = 0; i < real.rows(); ++i) {
    for (SparseRows::InnerIterator a(real, i); a; ++a) {
      entries.emplace_back(2 * i, 2 * a.col(), a.value());
      entries.emplace_back(2 * i + 1, 2 * a.col() + 1, a.value());
    }
    for (SparseRows::InnerIterator b(imaginary, i); b; ++b) {
      entries.emplace_back(2 * i, 2 * b.col() + 1, -b.value());
      entries.emplace_back(2 * i + 1, 2 * b.col(), b.value());
    }
  }
  SparseRows rows(2 * real.rows(), 2 * real.cols());
  rows.setFromTriplets(entries.begin(), entries.end());
  return make_sparse(comm, rows);
}

/// In order of preference: substructures; a copy of the pencil on as many ranks as have room for
/// its factor; a distributed LU; multigrid.
struct Methods {
  OwnedMat k;
  OwnedMat m;  ///< null for a lone matrix
  Structure structure;
  MPI_Comm comm;

  std::shared_ptr<Substructures> substructures;
  int stride = 0;
  std::shared_ptr<ColumnExchange> exchange;
  std::unique_ptr<Methods> copy;
  KspMethod method = KspMethod::multigrid;
  mutable std::optional<Digest> matrices;

  Methods(Mat k_given, Mat m_given, Structure given)
      : k(OwnedMat::share(k_given)),
        m(OwnedMat::share(m_given)),
        structure(given),
        comm(comm_of(k)) {
    if (user_chose_solver()) return;
    const int ranks = size_of(comm);
    const auto rows = static_cast<double>(global_rows(k));
    const bool definite = structure == Structure::positive_definite;
    if (rows / std::sqrt(ranks) > 1e8) return;  // even the interface would be too large

    auto analysis = std::make_shared<Substructures>(k, m);
    const Substructures::Cost cost = analysis->cost();
    if (cost.flops > std::max(affordable_flops, affordable_flops_per_row * rows / ranks)) return;
    const FactorBudget budget = factor_budget(comm);
    if (definite && cost.compact) {
      stride = budget.stride(cost.own_bytes, cost.shared_bytes);
      if (stride == 0) return;
      analysis->prepare(stride);
      substructures = std::move(analysis);
      return;
    }
    analysis.reset();
    const double bytes = cost.whole_bytes * (definite ? 1 : lu_per_cholesky);
    stride = budget.stride(0, bytes);
    if (stride > 0 && ranks > 1) {
      replicate();
    } else if (budget.stride(bytes / ranks, 0) > 0) {
      method = KspMethod::factor;
    }
  }

  void replicate() {
    const PetscInt* starts = nullptr;
    check(MatGetOwnershipRanges(k, &starts));
    std::vector<std::vector<Node>> rows(size_of(comm));
    for (std::size_t rank = 0; rank < rows.size(); ++rank) {
      rows[rank].resize(starts[rank + 1] - starts[rank]);
      std::iota(rows[rank].begin(), rows[rank].end(), static_cast<Node>(starts[rank]));
    }
    exchange = std::make_shared<ColumnExchange>(comm, std::move(rows), global_rows(k), stride);
    const OwnedMat whole_k = gather_matrix(k, exchange->holds());
    const OwnedMat whole_m = gather_matrix(m, exchange->holds());
    on_holders([&] { copy = std::make_unique<Methods>(whole_k, whole_m, structure); });
  }

  /// Like together(), and keeps a SingularMatrix what it is.
  void on_holders(const std::function<void()>& work) const {
    std::string singular;
    together(comm, [&] {
      try {
        if (exchange->holds()) work();
      } catch (const SingularMatrix& error) {
        singular = error.what();
      }
    });
    const int witness = max_over(comm, singular.empty() ? -1 : rank_of(comm));
    if (witness < 0) return;
    broadcast_resizing(comm, singular, witness);
    throw SingularMatrix("{}", singular);
  }

  [[nodiscard]] bool has_room() const {
    const Substructures::Cost& cost = substructures->cost();
    if (cost.own_bytes + cost.shared_bytes < 1e7) return true;  // not worth the asking
    const int needed = factor_budget(comm).stride(cost.own_bytes, cost.shared_bytes);
    return needed > 0 && needed <= stride;
  }

  [[nodiscard]] SparseRows shifted_rows(double shift) const {
    return m == nullptr ? local_rows(k) : SparseRows(local_rows(k) + shift * local_rows(m));
  }

  [[nodiscard]] std::unique_ptr<Solver> solver(double shift) const {
    if (substructures && has_room()) return substructures->solver(shift);
    if (exchange) {
      std::unique_ptr<Solver> serial;
      on_holders([&] { serial = copy->solver(shift); });
      return sharing_columns(std::move(serial));
    }
    const OwnedMat matrix = make_sparse(comm, shifted_rows(shift));
    return make_ksp_solver(matrix, structure, method);
  }

  [[nodiscard]] IndefiniteSolver indefinite_solver(double shift) const {
    if (substructures) return substructures->indefinite_solver(shift);
    IndefiniteSolver serial;
    on_holders([&] { serial = copy->indefinite_solver(shift); });
    return {sharing_columns(std::move(serial.solver)), max_over(comm, serial.negative)};
  }

  [[nodiscard]] std::unique_ptr<Solver> sharing_columns(std::unique_ptr<Solver> serial) const {
    return solver_from([owner = make_identity(comm, 0), shared = exchange, own = std::move(serial)](
                           const BlockView& rhs, bool transposed) {
      Block solution(rhs.rows(), rhs.cols());
      const Index step = block_width * shared->holders();
      for (Index first = 0; first < rhs.cols(); first += step) {
        const Index count = std::min(step, rhs.cols() - first);
        Block whole = shared->collect(rhs.middleCols(first, count));
        together(comm_of(owner), [&] {
          if (whole.cols() > 0) whole = apply(*own, whole, transposed);
        });
        solution.middleCols(first, count) = shared->distribute(whole, count);
      }
      return solution;
    });
  }

  [[nodiscard]] bool is_direct() const {
    if (!exchange) return substructures != nullptr;
    return !any_rank(comm, copy && !copy->is_direct());
  }

  [[nodiscard]] Vector inverse_diagonal(std::span<const PartialFraction> terms) const {
    if (exchange) {
      const Share share = exchange->columns_of(rank_of(comm), std::ssize(terms));
      Matrix whole = Matrix::Zero(global_rows(k), 1);
      on_holders([&] { whole = copy->inverse_diagonal(terms.subspan(share.first, share.count)); });
      sum_in_place(comm, whole);
      return whole.middleRows(owned_rows(k).first, owned_rows(k).count);
    }
    Vector sum = Vector::Zero(owned_rows(k).count);
    for (const auto [shift, weight] : terms) sum += weight * substructures->inverse_diagonal(shift);
    return sum;
  }
};

StageInputs shifted_matrix(std::shared_ptr<const Methods> methods, const char* use, double shift) {
  return [methods = std::move(methods), use, shift](Digest& digest) {
    if (!methods->matrices) methods->matrices = Digest().add(methods->k).add(methods->m);
    digest.add(std::to_string(methods->matrices->value())).add(use).add(shift);
  };
}

}  // namespace

/// The solvers share it, as they may be made after the pencil has gone.
struct Pencil::State {
  std::shared_ptr<const Methods> methods;
};

Pencil::Pencil(Mat k, Mat m, Structure structure) {
  const Stopwatch analysing;
  state_ = std::make_unique<State>(State{std::make_shared<Methods>(k, m, structure)});
}

Pencil::Pencil(ShiftedSolvers given) : given_(std::move(given)) {}

Pencil::~Pencil() = default;

std::unique_ptr<Solver> Pencil::solver(double shift) const {
  if (given_) {
    return std::make_unique<RecordedSolver>(MPI_COMM_NULL, nullptr,
                                            [&] { return IndefiniteSolver{given_(shift)}; });
  }
  const auto& methods = state_->methods;
  return std::make_unique<RecordedSolver>(
      methods->comm, shifted_matrix(methods, "factor", shift),
      [methods, shift] { return IndefiniteSolver{methods->solver(shift)}; });
}

std::unique_ptr<Solver> Pencil::complex_solver(std::complex<double> shift) const {
  const Methods& methods = *state_->methods;
  const OwnedMat matrix = real_form(methods.comm, methods.shifted_rows(shift.real()),
                                    shift.imag() * local_rows(methods.m));
  return solver_from(
      [real = make_solver(matrix, Structure::general)](const BlockView& rhs, bool transposed) {
        // By rows, a block with the parts side by side is one with them on alternate rows.
        const Index rows = rhs.rows();
        const Index columns = rhs.cols();
        Block parts = Block::Zero(rows, 2 * columns);
        parts.leftCols(columns) = rhs;
        Eigen::Map<Block> alternating(parts.data(), 2 * rows, columns);
        alternating = apply(*real, alternating, transposed);
        if (transposed)
          parts.rightCols(columns) *= -1;  // the real form's transpose also conjugates
        return parts;
      });
}

IndefiniteSolver Pencil::indefinite_solver(double shift) const {
  if (!is_direct()) throw ComputeError("an indefinite solve needs a factor");
  const auto& methods = state_->methods;
  auto solver = std::make_unique<RecordedSolver>(
      methods->comm, shifted_matrix(methods, "inertia", shift),
      [methods, shift] { return methods->indefinite_solver(shift); });
  const Index negative = solver->negative();
  return {std::move(solver), negative};
}

bool Pencil::is_direct() const { return state_ && state_->methods->is_direct(); }

Vector Pencil::inverse_diagonal(std::span<const PartialFraction> terms) const {
  if (!is_direct()) throw ComputeError("selected inversion needs a Cholesky factor");
  const auto& methods = state_->methods;
  // Copies of the pencil take a term each.
  const std::size_t step = methods->exchange ? methods->exchange->holders() : 1;
  Vector sum = Vector::Zero(owned_rows(methods->k).count);
  for (std::size_t first = 0; first < terms.size(); first += step) {
    const auto some = terms.subspan(first, std::min(step, terms.size() - first));
    const StageInputs inputs = [&](Digest& digest) {
      for (const auto [shift, weight] : some) {
        shifted_matrix(methods, "inverse diagonal", shift)(digest.add(weight));
      }
    };
    Block part;
    checkpointed(methods->comm, inputs, {&part}, [&] {
      const Stopwatch inverting;
      ledger().factorisations += std::ssize(some);
      part = methods->inverse_diagonal(some);
    });
    sum += part;
  }
  return sum;
}

std::unique_ptr<Solver> make_solver(Mat matrix, Structure structure) {
  return Pencil(matrix, nullptr, structure).solver(0);
}

}  // namespace backcast
