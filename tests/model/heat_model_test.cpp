#include "backcast/model/heat_model.hpp"

#include <cmath>
#include <numbers>

#include "backcast/fem/field.hpp"
#include "support/meshes.hpp"

namespace backcast::test {
namespace {

using std::numbers::pi;

Coefficient given(const std::string& text) { return {text, "-option"}; }

HeatModel on_box(const Box& box, const HeatPhysics& physics) {
  return make_heat_model(box_mesh(world(), box), physics, {});
}

HeatModel on_file(const std::string& name, const HeatPhysics& physics) {
  return make_heat_model(read_gmsh(world(), data_file(name)), physics, {});
}

// The root mean square error of the steady state at the nodes, weighted by the mass matrix.
double steady_error(const HeatModel& model, const std::string& exact) {
  const Block error = model.system.rest - interpolate(*model.space, Expression(exact, ""));
  const Block weighted = multiply(model.diffusion.mass, error);
  return std::sqrt(inner(world(), error, weighted)(0, 0) / model.diffusion.volume);
}

double order_on(const Box& box, const HeatPhysics& physics, const std::string& exact) {
  const auto error = [&](int times) {
    return steady_error(make_heat_model(refine(box_mesh(world(), box), times), physics, {}), exact);
  };
  return std::log2(error(1) / error(2));
}

// The rates of decay of a symmetric model, in increasing order.
Vector rates_of(const HeatModel& model) {
  const Matrix root = cholesky(to_dense(model.system.e));
  return symmetric_eigen(solve(root, solve(root, -to_dense(model.system.a)).transpose())).values;
}

TEST(HeatModel, HasTheExactDiscreteSpectrumOfARod) {
  const HeatModel model = on_box({{8}, {2}}, {.diffusivity = 0.05, .capacity = 7.0, .decay = 0.3});
  const Eigen::ArrayXd cosine = (Eigen::ArrayXd::LinSpaced(7, 1, 7) * pi / 8).cos();
  EXPECT_LT(relative_error(rates_of(model), 0.3 + 0.05 * 96 * (1 - cosine) / (2 + cosine)), 1e-13);
  EXPECT_NEAR(model.diffusion.diffusivity, 0.05, 1e-17);
  EXPECT_EQ(model.diffusion.decay, 0.3);
  EXPECT_TRUE(model.system.decaying && !model.diffusion.singular);
}

TEST(HeatModel, SlowestRateConvergesAtTwiceTheDegree) {
  for (const bool simplices : {true, false}) {
    for (const int degree : {1, 2}) {
      const auto error = [&](std::int64_t n) {
        const HeatPhysics physics{
            .degree = degree, .diffusivity = given("2,3"), .insulated = {"ymax"}};
        return rates_of(on_box({{n, n}, {}, simplices}, physics))[0] - 2.75 * pi * pi;
      };
      EXPECT_NEAR(std::log2(error(4) / error(8)), 2 * degree, 0.1);
    }
  }
}

// u = exp(x) with every term and every kind of wall at once, in cells of every shape.
TEST(HeatModel, SteadyStateConvergesAtItsOrder) {
  for (const Box& box : boxes_of_every_shape()) {
    const auto d = box.counts.size();
    for (const int degree : {1, 2}) {
      HeatPhysics physics{.degree = degree,
                          .conductivity = given("1+x"),
                          .capacity = given("2+x"),
                          .velocity = given(std::array{"0.5", "0.5,x/4", "0.5,x/4,0.1"}[d - 1]),
                          .source = given("(2+x)*(-1+0.5+0.25)*exp(x)"),
                          .decay = 0.25,
                          .flux = given("xmin=-1"),
                          .robin = given("xmax=1.5"),
                          .ambient = given("3*exp(x)")};
      if (d > 1) physics.dirichlet = given("ymin=exp(x),ymax=exp(x)");
      if (d > 2) physics.insulated = {""};
      Box coarse = box;
      if (d > 2 && degree == 2) coarse.counts = {2, 1, 1};
      EXPECT_GT(order_on(coarse, physics, "exp(x)"), degree + 0.8) << d << "D, degree " << degree;
    }
  }
}

TEST(HeatModel, AnisotropyTakesTheUpperTriangleByRows) {
  const std::string u = "x*y + 10*x*z + 100*y*z + x^2 - 2*y^2 + 5*z^2";
  const HeatPhysics physics{.degree = 2,
                            .diffusivity = given("4, 0.5, 0.25, 3, 0.125, 2"),
                            .source = given("-2*(0.5 + 2.5 + 12.5 + 4 - 6 + 10)"),
                            .dirichlet = given(u)};
  EXPECT_LT(steady_error(on_file("brick.msh", physics), u), 1e-11);
}

// Resistances in series: 0.5 / 2, 0.5 / 8 and 1 / 16 take 80 degrees down to a room at 20.
TEST(HeatModel, ConductsThroughTwoMaterialsIntoARoom) {
  const HeatPhysics physics{.diffusivity = given("left half=2, right half=4"),
                            .capacity = given("1, right half=2"),
                            .dirichlet = given("start=80"),
                            .robin = given("end=16"),
                            .ambient = 20.0,
                            .insulated = {""}};
  const HeatModel model = on_file("brick.msh", physics);
  EXPECT_LT(steady_error(model, "x<0.5 ? 80-80*x : 40-20*(x-0.5)"), 1e-11);
  EXPECT_NEAR(model.diffusion.diffusivity, 5 / 1.5, 1e-13);
}

TEST(HeatModel, HoldsAnInnerSurfaceOnlyByName) {
  const HeatPhysics physics{
      .dirichlet = given("joint=1"), .flux = given("end=2"), .insulated = {""}};
  EXPECT_LT(steady_error(on_file("brick.msh", physics), "max(1, 2*x)"), 1e-12);
}

TEST(HeatModel, IsExactForLinearFieldsOnSkewedHexahedra) {
  const HeatPhysics physics{.degree = 2, .dirichlet = given("1+x-2*y+3*z")};
  EXPECT_LT(steady_error(on_file("gmsh/hexahedra.msh", physics), "1+x-2*y+3*z"), 1e-13);
}

TEST(Advection, KeepsSecondOrderWhereItIsStabilised) {
  const HeatPhysics physics{.diffusivity = 1e-6,
                            .velocity = given("1,0.5"),
                            .source = given("3*cos(2*x+2*y)"),
                            .dirichlet = given("sin(2*x+2*y)")};
  for (const bool simplices : {true, false}) {
    EXPECT_GT(order_on({{8, 8}, {}, simplices}, physics, "sin(2*x+2*y)"), 1.9);
  }
}

// Plain Galerkin spreads the outflow layer's wiggles, of size 1, over the whole rod.
TEST(Advection, ConfinesAnUnresolvedLayerAndLosesEnergy) {
  for (const int degree : {1, 2}) {
    const HeatModel model = on_box(
        {{41}},
        {.degree = degree, .diffusivity = 1e-5, .velocity = 1.0, .dirichlet = given("xmax=1")});
    const Matrix x = gather(world(), model.space->coordinates());
    const Matrix rest = gather(world(), model.system.rest);
    EXPECT_LT((x.array() < 0.75).select(rest, 0).cwiseAbs().maxCoeff(), 1e-3);
    const Matrix a = to_dense(model.system.a);
    EXPECT_LT(symmetric_eigen(a + a.transpose()).values.maxCoeff(), 0);
    EXPECT_TRUE(model.system.definite_e && !model.system.symmetric && !model.diffusion.decay);
  }
}

TEST(HeatModel, KnowsAPieceThatIsInsulated) {
  const Scratch scratch;
  const auto file = scratch.write("rods.msh", R"($MeshFormat
2.2 0 8
$EndMeshFormat
$Nodes 
4 
1 0 0 0  2 1 0 0  3 2 0 0  4 3 0 0
$EndNodes
$Elements
3
1 15 1 9 1  2 1 0 1 2  3 1 0 3 4
$EndElements
)");
  HeatPhysics physics{.degree = 2, .dirichlet = given("9=5"), .insulated = {""}};
  const auto build = [&] { return make_heat_model(read_gmsh(world(), file), physics, {}); };
  EXPECT_TRUE(build().diffusion.singular);
  EXPECT_LT(steady_error(build(), "x<1.5 ? 5 : 0"), 1e-13);
  physics.source = 1.0;
  EXPECT_THAT(build, fails_with<InputError>("no steady state"));
}

TEST(HeatModel, RefusesPhysicsThatMakesNoSense) {
  for (const auto& [physics, message] : std::vector<std::pair<HeatPhysics, std::string>>{
           {{.diffusivity = given("0")}, "-option must be positive"},
           {{.diffusivity = given("0.9-x")}, "must be positive, and is not at (0.9"},
           {{.diffusivity = given("1,2,0,1,0,1")}, "positive definite"},
           {{.diffusivity = given("1,2")}, "takes 1 or 3 or 6"},
           {{.capacity = given("left half=1")}, "no value for the region 'right half'"},
           {{.velocity = given("1")}, "1 component(s)"},
           {{.decay = -1}, "-decay"},
           {{.dirichlet = given("end=1"), .insulated = {"end"}},
            "both apply to the boundary 'end'"},
           {{.robin = given("ned=1")}, "no boundary named 'ned'; it has 'end', 'joint', 'start'"},
           {{.robin = given("-1")}, "zero or positive"},
           {{.robin = given("1"), .ambient = given("end=3")}, "where -option applies"},
           {{.ambient = given("20")}, "give -robin too"}}) {
    EXPECT_THAT([&bad = physics] { on_file("brick.msh", bad); }, fails_with<InputError>(message));
  }
}

}  // namespace
}  // namespace backcast::test
