#include "backcast/petsc/error.hpp"

#include "backcast/linalg/shell.hpp"
#include "support/support.hpp"

namespace backcast::test {

TEST(Errors, OneRanksFailureReachesAll) {
  const auto fail_on_last_rank = [] {
    together(world(), [] {
      if (rank_of(world()) == size_of(world()) - 1) throw InputError("log.csv:{}: bad", 7);
    });
  };
  EXPECT_THAT(fail_on_last_rank, fails_with<InputError>("log.csv:7: bad"));
}

TEST(Errors, PetscFailuresKeepTheirMessage) {
  OwnedKSP solver;
  check(KSPCreate(world(), solver.out()));
  EXPECT_THAT([&] { check(KSPSetType(solver, "nonesuch")); }, fails_with<InputError>("nonesuch"));
}

TEST(Errors, ExceptionsCrossPetscFrames) {
  const OwnedMat shell = symmetric_operator(
      world(), 2, [](const BlockView&) -> Block { throw InputError("from inside"); });
  EXPECT_THAT([&] { multiply(shell, Block::Ones(2, 1)); }, fails_with<InputError>("from inside"));
}

}  // namespace backcast::test
