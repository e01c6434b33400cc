#include "backcast/propagate/stepper.hpp"

#include "backcast/propagate/fisher.hpp"
#include "backcast/propagate/timeline.hpp"
#include "support/systems.hpp"

namespace backcast::test {
namespace {

// <G x, y> against <x, G^T y>, relative to |G x| |y|.
double adjoint_mismatch(const System& system) {
  const Observations plan(Readings::plan(uneven_times(17, 0.013, 0.9), 3), {Vector::Ones(3)});
  const TimeGrid grid(plan.first_time(), plan.last_time(), 8, INFINITY);
  Stepper stepper(system);
  const Block x = Random{}.normal_block(owned_rows(system.a), {0, 2});
  const Matrix y = random_matrix(plan.readings().count(), 2, 7);
  const Matrix forward = Timeline(plan).predict(response_of(grid, stepper.forward(grid, x)));
  const Block back =
      multiply_transpose(system.e, stepper.adjoint(grid, spread_readings(grid, plan, y)));
  return (product_tn(forward, y) - inner(world(), x, back)).norm() / (forward.norm() * y.norm());
}

}  // namespace

TEST(Stepper, AdjointIsTheExactTransposeAtUnevenTimes) {
  const HeatModel still = small_plate(10);
  const HeatModel flowing =
      small_plate(10, {.diffusivity = 0.05, .velocity = {"1,0.5*x", "-velocity"}});
  const ScopedOption variant("-ts_arkimex_type", "l2");
  for (const char* type : {"rosw", "beuler", "cn", "arkimex"}) {
    const ScopedOption scheme("-ts_type", type);
    EXPECT_LT(adjoint_mismatch(still.system), 1e-12) << type;
    EXPECT_LT(adjoint_mismatch(flowing.system), 1e-12) << type;
  }
}

TEST(Stepper, ConvergesAtFourthOrder) {
  const HeatModel model = small_plate(6);
  const Block x = Block::Ones(model.system.rest.size(), 1);
  const Matrix exact =
      product(product(outputs(model.system.sensors), exponential(generator(model.system))),
              gather(world(), x));
  Stepper stepper(model.system);
  const auto error = [&](Index steps) {
    return relative_error(stepper.forward(TimeGrid(1, 1, steps, INFINITY), x).back(), exact);
  };
  EXPECT_NEAR(std::log2(error(32) / error(64)), 4, 0.2);
}

TEST(Stepper, RefusesSchemesWithoutAnExactAdjoint) {
  const HeatModel model = small_plate(4);
  for (const char* type : {"bdf", "rk", "euler", "alpha"}) {
    const ScopedOption scheme("-ts_type", type);
    EXPECT_THAT([&] { Stepper{model.system}; },
                fails_with<InputError>(std::string("-ts_type ") + type));
  }
}

}  // namespace backcast::test
