#include <cmath>

#include <fmt/ranges.h>
#include "harness.hpp"

// Valid problems at the edges, each against a closed form or a plainer problem of equal answer.
namespace backcast::test {
namespace {

class Awkward : public testing::Test {
 protected:
  Awkward() {
    box.write("sensors.csv", "name,x,y\na,0.3,0.4\nb,0.7,0.6\n");
    box.write("probes.csv", "name,x,y\np,0.5,0.5\nq,0.2,0.7\n");
    box.write("log.csv", "time,a,b\n0.1,0.5,0.4\n0.3,0.3,0.2\n");
  }

  Csv probes_of(const std::string& arguments, int ranks = 1) const {
    const Outcome outcome = box.run(
        "infer -sensors sensors.csv -probes probes.csv -data log.csv -diffusivity 0.05 "
        "-noise_std 0.01 " +
            arguments,
        {.ranks = ranks});
    EXPECT_TRUE(succeeded(outcome)) << arguments;
    return outcome.csv("probes.csv");
  }

  static void expect_alike(const Csv& actual, const Csv& expected, double tolerance = 1e-3) {
    const std::vector<double> std = expected.numbers("std");
    for (std::size_t i = 0; i < std.size(); ++i) {
      EXPECT_NEAR(actual.numbers("mean").at(i), expected.numbers("mean")[i], tolerance * std[i]);
      EXPECT_NEAR(actual.numbers("std").at(i), std[i], tolerance * std[i]);
    }
  }

  /// Unit squares side by side with gaps between them, each cut as -box 6,6 is.
  void write_squares(int count, bool flip_some) const {
    std::string nodes;
    std::string cells;
    int cell = 0;
    for (int node = 0; node < 49 * count; ++node) {
      const int piece = node / 49;
      const int i = node % 7;
      const int j = node % 49 / 7;
      nodes += fmt::format("{} {} {} 0\n", node + 1, 2 * piece + i / 6.0, j / 6.0);
      if (i == 6 || j == 6) continue;
      for (const int side : {2, 8}) {
        std::array corners{node + 1, node + side, node + 9};
        if (side == 8 && !flip_some) std::swap(corners[1], corners[2]);
        cells += fmt::format("{} 2 0 {}\n", ++cell, fmt::join(corners, " "));
      }
    }
    box.write("mesh.msh",
              fmt::format("$MeshFormat\n2.2 0 8\n$EndMeshFormat\n$Nodes\n{}\n{}$EndNodes\n"
                          "$Elements\n{}\n{}$EndElements\n",
                          49 * count, nodes, cell, cells));
  }

  Sandbox box;
  const std::string square = " -box 6,6 -prior_scale 10";
};

TEST_F(Awkward, OneUnknownAndOneReadingOnMoreRanksThanCells) {
  box.write("sensors.csv", "name,x\na,0.5\n");
  box.write("probes.csv", "name,x\np,0.5\n");
  box.write("log.csv", "time,a\n2,0.4\n");
  // M = 1/3 and K = 4.
  const double gain = std::exp(-0.05 * 12 * 2);
  const double variance = 1 / (48 / 100.0 + gain * gain / 1e-4);
  for (const std::string route : {"dense", "krylov", "modal", "ts"}) {
    const Csv probes =
        probes_of("-box 2 -prior_scale 10 -samples 2 -forecast 3 -propagator " + route, 3);
    EXPECT_NEAR(probes.numbers("mean")[0], variance * gain * 0.4 / 1e-4,
                1e-3 * std::sqrt(variance));
    EXPECT_NEAR(probes.numbers("std")[0] / std::sqrt(variance), 1, 1e-3);
  }
}

TEST_F(Awkward, SensorsAtOneSpotCountAsOneBetterSensor) {
  const Csv expected = probes_of(square);
  box.write("sensors.csv", "name,x,y,std\na,0.3,0.4,\nb,0.7,0.6,0.0125\nc,0.7,0.6,0.01666666667\n");
  box.write("log.csv", "time,a,b,c\n0.1,0.5,0.4,0.4\n0.3,0.3,0.2,0.2\n");
  for (const std::string route : {"krylov", "ts"})
    expect_alike(probes_of(square + " -propagator " + route, 2), expected);
}

TEST_F(Awkward, SensorsOnTheFixedBoundaryAndHugeNoiseTellNothing) {
  const Csv informed = probes_of(square);
  const Csv prior = probes_of(square + " -noise_std 1e12 -propagator krylov");
  EXPECT_NEAR(prior.numbers("mean")[0], 0, 1e-12);
  box.write("sensors.csv", "name,x,y\na,0.3,0.4\nb,0.7,0.6\nwall,0,0.5\n");
  box.write("log.csv", "time,a,b,wall\n0.1,0.5,0.4,0.01\n0.3,0.3,0.2,-0.01\n");
  expect_alike(probes_of(square + " -propagator krylov", 2), informed);
  box.write("sensors.csv", "name,x,y\nwall,0,0.5\n");
  for (const std::string route : {"dense", "krylov", "modal", "ts"}) {
    expect_alike(probes_of(square + " -propagator " + route), prior);
  }
}

TEST_F(Awkward, ARankAboveWhatTheDataHoldIsExact) {
  const Csv expected = probes_of(square);
  for (const std::string route : {"dense", "krylov", "modal", "ts"}) {
    expect_alike(probes_of(square + " -rank 100 -propagator " + route), expected);
  }
}

TEST_F(Awkward, SeparatePiecesAndFlippedCellsChangeNothing) {
  const Csv expected = probes_of(square);
  write_squares(1, true);
  expect_alike(probes_of("-mesh mesh.msh -prior_scale 10"), expected);
  write_squares(2, false);
  for (const std::string route : {"krylov", "modal"}) {
    expect_alike(probes_of("-mesh mesh.msh -prior_scale 10 -propagator " + route, 3), expected);
  }
}

TEST_F(Awkward, AnInsulatedBodyKeepsItsHeat) {
  box.write("probes.csv", "name,x,y,radius\nwhole,0.5,0.5,2\n");
  box.write("log.csv", "time,a\n1000,0.4\n");
  for (const std::string route : {"dense", "krylov", "modal"}) {
    const Csv probes = probes_of(
        "-box 8,8 -insulated all -prior_type matern -prior_std 10 -prior_length 1 -propagator " +
            route,
        2);
    EXPECT_NEAR(probes.numbers("mean")[0], 0.4, 1e-5);
    EXPECT_NEAR(probes.numbers("std")[0], 0.01, 1e-5);
  }
}

TEST_F(Awkward, TinyNoiseGivesTheDenseAnswerOrNamesTheAccuracy) {
  for (const std::string noise : {"1e-6", "1e-12"}) {
    const std::string plate =
        " -options_file runs/plate/case.yaml -box 20,20 -variance none -noise_std " + noise;
    ASSERT_TRUE(succeeded(
        box.run("simulate -options_file runs/plate/case.yaml -box 20,20 -noise_std " + noise,
                {.out = "log"})));
    const std::string infer = "infer" + plate + " -data log/data.csv";
    const Outcome dense = box.run(infer + " -propagator dense -tol 0.05", {.out = "dense"});
    const Outcome krylov = box.run(infer + " -propagator krylov");
    if (noise == "1e-12" && failed(krylov, "the best accuracy was")) continue;
    ASSERT_TRUE(succeeded(dense));
    ASSERT_TRUE(succeeded(krylov));
    expect_alike(krylov.csv("probes.csv"), dense.csv("probes.csv"), 0.05);
  }
}

TEST_F(Awkward, AProbeOnAPreciseSensorIsRightOrRefused) {
  box.write("probes.csv", "name,x,y\np,0.3,0.4\n");
  box.write("log.csv", "time,a\n0,0.4\n");
  const std::string fine = " -box 30,30 -prior_scale 10 -variance none -noise_std ";
  EXPECT_NEAR(probes_of(fine + "1e-3").numbers("std")[0], 1e-3, 1e-6);
  EXPECT_NEAR(probes_of(fine + "1e-7 -velocity 1,0.3", 2).numbers("std")[0], 1e-7, 1e-10);
  EXPECT_TRUE(
      failed(box.run("infer -sensors sensors.csv -probes probes.csv -data log.csv" + fine + "1e-7"),
             "at a probe can be had to"));
}

TEST(NonConvergence, NamesTheOptionsAndTheResidual) {
  const Sandbox box;
  const std::string plate = "infer -options_file runs/plate/case.yaml";
  const Outcome linear = box.run(plate + " -pc_type jacobi -ksp_max_it 2", {.ranks = 3});
  EXPECT_TRUE(failed(linear, "relative residual of"));
  EXPECT_TRUE(failed(linear, "raise -ksp_max_it"));
  EXPECT_TRUE(failed(box.run("modes -box 30,30 -modes 40 -eps_max_it 1 -eps_ncv 54", {.ranks = 2}),
                     "-eps_max_it"));
  EXPECT_TRUE(failed(box.run(plate + " -box 12,12 -tol 1e-15"), "the best accuracy was"));
  EXPECT_FALSE(std::filesystem::exists(box / "out"));
}

}  // namespace
}  // namespace backcast::test
