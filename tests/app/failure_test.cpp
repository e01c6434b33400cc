#include "harness.hpp"

namespace backcast::test {
namespace {

Outcome run_with_fault(const std::string& fault, int ranks) {
  return Sandbox().run(fault, {.ranks = ranks, .seconds = 60, .program = BACKCAST_FAULTY_PROGRAM});
}

TEST(Failure, OnSomeRanksEndsTheJobWithOneMessage) {
  EXPECT_TRUE(failed(run_with_fault("plain", 3), "a lone failure"));
}

TEST(Failure, ThatBlocksInADestructorEndsTheJob) {
  EXPECT_TRUE(failed(run_with_fault("in_destructor", 2), "a rank failed on its own"));
}

TEST(Failure, OfPetscToStartShowsNoTraceback) {
  EXPECT_TRUE(refused(Sandbox().run("infer -malloc_debug maybe", {.ranks = 2}), "maybe"));
}

}  // namespace
}  // namespace backcast::test
