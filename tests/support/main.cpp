#include <gtest/gtest.h>
#include <slepcsys.h>

#include "backcast/petsc/comm.hpp"
#include "backcast/petsc/error.hpp"

// Rank 0 reports in full and the others only their failures. A failure anywhere fails the run.
int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  if (SlepcInitialize(&argc, &argv, nullptr, nullptr) != 0) return 1;
  if (backcast::rank_of(PETSC_COMM_WORLD) > 0) {
    struct Failures : testing::EmptyTestEventListener {
      void OnTestPartResult(const testing::TestPartResult& result) override {
        if (result.failed()) std::cerr << result << '\n';
      }
    };
    testing::TestEventListeners& listeners = testing::UnitTest::GetInstance()->listeners();
    delete listeners.Release(listeners.default_result_printer());
    listeners.Append(new Failures);
  }
  int status = 0;
  {
    const backcast::QuietErrors quiet;
    status = backcast::max_over(PETSC_COMM_WORLD, RUN_ALL_TESTS());
  }
  return SlepcFinalize() != 0 ? 1 : status;
}
