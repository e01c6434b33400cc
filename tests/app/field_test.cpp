#include <cmath>
#include <numbers>

#include "harness.hpp"

namespace backcast::test {
namespace {

using std::numbers::pi;
using testing::DoubleNear;
using testing::Pointwise;

const std::string square =
    "-box 24,24 -box_cells tensor -diffusivity 0.05 -time 1 -noise_scale 1e-4 -noise_exponent 1.5 "
    "-prior_scale 10 ";

double eigenvalue(const Sandbox& box, const std::string& model, int mode) {
  const Outcome outcome = box.run(fmt::format("modes {} -modes {}", model, mode));
  EXPECT_TRUE(succeeded(outcome));
  EXPECT_EQ(outcome.summary()["certified"], true);
  return outcome.csv("modes.csv").numbers("eigenvalue").at(mode - 1);
}

double order(double coarse, double fine, double exact) {
  return std::log2((coarse - exact) / (fine - exact));
}

TEST(Modes, ConvergeAtTwiceTheDegreeOnTheIntervalAndTheSquare) {
  const Sandbox box;
  for (const int degree : {1, 2}) {
    for (const auto& [cells, exact] : {std::pair("16", 16 * pi * pi), {"16,16", 8 * pi * pi}}) {
      const std::string model = fmt::format("-box {} -degree {}", cells, degree);
      EXPECT_NEAR(order(eigenvalue(box, model, 4), eigenvalue(box, model + " -refine 1", 4), exact),
                  2 * degree, 0.1);
    }
  }
}

TEST(Modes, ConvergeToTheZerosOfBesselFunctionsOnTheDisc) {
  const Sandbox box;
  if (box.shell("gmsh -version").status != 0) GTEST_SKIP() << "needs gmsh";
  box.write("disc.geo",
            "SetFactory(\"OpenCASCADE\"); Disk(1) = {0, 0, 0, 1}; Physical Surface(1) = {1};\n");
  ASSERT_TRUE(succeeded(box.shell(
      "gmsh -2 -clmax 0.1 -o coarse.msh disc.geo && gmsh -2 -clmax 0.05 -o fine.msh disc.geo")));
  for (const auto& [mode, zero] : {std::pair(1, 2.404825557695773), {3, 3.831705970207512}}) {
    EXPECT_NEAR(order(eigenvalue(box, "-mesh coarse.msh", mode),
                      eigenvalue(box, "-mesh fine.msh", mode), zero * zero),
                2, 0.15);
  }
}

TEST(Modes, ReachTheLowestEigenvalueOfTheLShape) {
  const Sandbox box;
  if (box.shell("gmsh -version").status != 0) GTEST_SKIP() << "needs gmsh";
  ASSERT_TRUE(succeeded(
      box.shell("gmsh -2 -setnumber smallest 1e-5 -o graded.msh runs/lshape/lshape.geo")));
  EXPECT_NEAR(eigenvalue(box, "-mesh graded.msh -degree 2 -refine 4", 1), 9.6397238, 1e-7);
}

TEST(Field, TheResultsAreTheSameOnAnyRanksAndFromASavedBasis) {
  const Sandbox box;
  box.write("probes.csv", "name,x,y\na,0.3,0.2\nb,0.71,0.45\nedge,0,0.5\n");
  const Outcome seen = box.run("simulate " + square + "-noise_type laplace -save_basis",
                               {.ranks = 2, .out = "seen"});
  ASSERT_TRUE(succeeded(seen));
  const Outcome again = box.run("simulate " + square + "-noise_type laplace", {.out = "again"});
  EXPECT_THAT(again.csv("field.csv").numbers("value"),
              Pointwise(DoubleNear(1e-10), seen.csv("field.csv").numbers("value")));

  const std::string infer =
      "infer " + square + "-noise_type laplace -field seen/field.csv -probes probes.csv -samples 2";
  const Outcome serial = box.run(infer, {.out = "serial"});
  ASSERT_TRUE(succeeded(serial));
  EXPECT_THAT(serial.csv("probes.csv").header, testing::ElementsAre("name", "mean", "std", "map"));
  EXPECT_THAT(serial.summary()["notes"], testing::IsEmpty());
  EXPECT_GT(serial.summary()["modes"]["data"], 5);
  EXPECT_GT(serial.summary()["modes"]["clipped"], 5);
  for (const auto& [ranks, extra] : {std::pair(2, ""), {3, ""}, {3, " -basis seen/modes.h5"}}) {
    const Outcome other = box.run(infer + extra, {.ranks = ranks});
    ASSERT_TRUE(succeeded(other));
    for (const char* table : {"probes.csv", "modes.csv"}) {
      for (const char* column : {"map", "mean", "std"}) {
        EXPECT_THAT(other.csv(table).numbers(column),
                    Pointwise(DoubleNear(1e-8), serial.csv(table).numbers(column)));
      }
    }
  }
  EXPECT_TRUE(
      refused(box.run(infer + " -basis seen/modes.h5 -refine 1", {.ranks = 2}), "another mesh"));
}

TEST(Field, RecoversAKnownStateUnderEitherNoise) {
  const Sandbox box;
  box.write("probes.csv", "name,x,y\na,0.25,0.25\n");
  for (const std::string& model : {square + "-noise_type gaussian -dirichlet 3",
                                   square + "-noise_type laplace -dirichlet 3"}) {
    ASSERT_TRUE(succeeded(
        box.run("simulate " + model + " -truth '3+sin(pi*x)*sin(2*pi*y)/4'", {.out = "seen"})));
    const Outcome outcome = box.run("infer " + model + " -field seen/field.csv -probes probes.csv");
    ASSERT_TRUE(succeeded(outcome));
    const double truth = 3 + std::sqrt(0.5) / 4;
    EXPECT_NEAR(outcome.csv("probes.csv").numbers("mean")[0], truth, 0.1);
    EXPECT_LT(outcome.csv("intervals.csv").numbers("lower")[0], truth);
    EXPECT_GT(outcome.csv("intervals.csv").numbers("upper")[0], truth);
  }
}

TEST(Field, TheExampleCasesRun) {
  const Sandbox box;
  for (const std::string name : {"lshape", "block"}) {
    const std::string model = " -options_file runs/" + name + "/case.yaml";
    ASSERT_TRUE(succeeded(box.run("simulate" + model, {.out = "seen"})));
    const Outcome outcome = box.run("infer" + model + " -field seen/field.csv");
    ASSERT_TRUE(succeeded(outcome));
    EXPECT_THAT(outcome.summary()["notes"], testing::IsEmpty());
    EXPECT_LE(outcome.summary()["error_estimates"]["neglected_modes"], 1e-3);
  }
}

TEST(Field, RefusesWhatTheTheoryDoesNotCover) {
  const Sandbox box;
  for (const auto& [extra, message] : {std::pair("-noise_exponent 1", "d/2"),
                                       {"-prior_exponent 0.9", "d/2"},
                                       {"-velocity 1,0", "-velocity"},
                                       {"-insulated all", "boundary"},
                                       {"-prior_type matern", "power prior"}}) {
    EXPECT_TRUE(refused(box.run("simulate " + square + extra), message));
  }
  EXPECT_TRUE(refused(box.run("modes -box 4 -modes 4"), "only 3 unknowns"));
}

TEST(Consistency, TheErrorStaysUnderTheBound) {
  const Sandbox box;
  const std::string study =
      "consistency -box 48,48 -diffusivity 0.05 -time 1 -noise_exponent 1.5 -samples 200";
  for (const char* truth : {"", " -truth_source 'x*(1-x)*y*(1-y)*exp(x)'"}) {
    const Outcome outcome = box.run(study + truth, {.ranks = 2});
    ASSERT_TRUE(succeeded(outcome));
    const Csv table = outcome.csv("consistency.csv");
    EXPECT_THAT(table.numbers("noise_scale"),
                testing::ElementsAre(1e-2, 1e-3, 1e-4, 1e-5, 1e-6, 1e-7, 1e-8));
    EXPECT_THAT(table.numbers("map_mse"), Pointwise(testing::Lt(), table.numbers("bound")));
    EXPECT_GT(outcome.summary()["rate"]["map"], 1);
    EXPECT_NEAR(outcome.summary()["trace"], 0.0043567, 5e-5);  // the sum of (pi^2 (j^2 + k^2))^-2
  }
  EXPECT_TRUE(refused(box.run(study + " -prior_constant 0.5"), "the theorem needs"));
}

}  // namespace
}  // namespace backcast::test
