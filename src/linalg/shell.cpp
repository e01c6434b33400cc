#include "backcast/linalg/shell.hpp"

#include "backcast/linalg/view.hpp"

namespace backcast {
namespace {

void act(const Action& action, Vec x, Vec y) {
  Block result;
  view(x, [&](const Eigen::Map<const Block>& column) { result = action(column); });
  write(y, result.col(0));
}

PetscErrorCode shell_multiply(Mat shell, Vec x, Vec y) {
  return guarded([&] {
    Action* action = nullptr;
    check(MatShellGetContext(shell, &action));
    act(*action, x, y);
  });
}

PetscErrorCode shell_precondition(PC shell, Vec x, Vec y) {
  return guarded([&] {
    Action* action = nullptr;
    check(PCShellGetContext(shell, &action));
    act(*action, x, y);
  });
}

}  // namespace

Vector read(Vec vector) {
  Vector result;
  view(vector, [&](const Eigen::Map<const Block>& column) { result = column; });
  return result;
}

void write(Vec vector, const Eigen::Ref<const Vector, 0, Eigen::InnerStride<>>& entries) {
  double* target = nullptr;
  check(VecGetArrayWrite(vector, &target));
  if (entries.innerStride() == 1) {
    std::copy_n(entries.data(), entries.size(), target);
  } else {
    Eigen::Map<Vector>(target, entries.size()) = entries;
  }
  check(VecRestoreArrayWrite(vector, &target));
}

OwnedMat symmetric_operator(MPI_Comm comm, Index local_rows, Action action) {
  const auto rows = static_cast<PetscInt>(local_rows);
  OwnedMat shell;
  check(MatCreateShell(comm, rows, rows, PETSC_DETERMINE, PETSC_DETERMINE, nullptr, shell.out()));
  check(MatShellSetContext(shell, attach(static_cast<Mat>(shell), "backcast_action",
                                         std::make_unique<Action>(std::move(action)))));
  check(set_operation(shell, MATOP_MULT, shell_multiply));
  check(set_operation(shell, MATOP_MULT_TRANSPOSE, shell_multiply));
  check(MatSetOption(shell, MAT_SYMMETRIC, PETSC_TRUE));
  return shell;
}

void use_inverse(KSP solver, Action inverse) {
  PC shell = nullptr;
  check(KSPSetType(solver, KSPPREONLY));
  check(KSPGetPC(solver, &shell));
  check(PCSetType(shell, PCSHELL));
  check(PCShellSetContext(
      shell, attach(shell, "backcast_action", std::make_unique<Action>(std::move(inverse)))));
  check(PCShellSetApply(shell, shell_precondition));
}

}  // namespace backcast
