#include <slepcsys.h>

#include "backcast/linalg/sparse.hpp"

int main(int argc, char** argv) {
  backcast::check(SlepcInitialize(&argc, &argv, nullptr, nullptr));
  double trace = 0;
  {
    const backcast::SparseRows rows = backcast::Matrix::Identity(3, 3).sparseView();
    const backcast::OwnedMat identity = backcast::make_sparse(PETSC_COMM_SELF, rows);
    backcast::check(MatGetTrace(identity, &trace));
  }
  backcast::check(SlepcFinalize());
  return trace == 3 ? 0 : 1;
}
