#include "backcast/fem/coefficient.hpp"

#include "support/support.hpp"

namespace backcast::test {
namespace {

Labels materials() { return {"region", 3, {{"cast iron", {1}}, {"wood", {2}}}}; }

TEST(Coefficient, SplitsByNameAndComponent) {
  const auto parts =
      Coefficient("x<=1 ? 2 : 3, Cast Iron = max(x,y), wood=y==5,cos(pi)", "-diffusivity")
          .by_label(materials(), 2);
  const Point x(0.5, 5, 0);
  ASSERT_EQ(parts[2].size(), 2);
  EXPECT_EQ(parts[0].at(0)(x), 2);
  EXPECT_EQ(parts[1].at(0)(x), 5);
  EXPECT_EQ(parts[2][0](x), 1);
  EXPECT_EQ(parts[2][1](x), -1);
  EXPECT_TRUE(parts[2][1].is_constant());
}

TEST(Coefficient, ReadsANumberExactly) {
  EXPECT_EQ(Expression("0.05", "")(Point::Zero()), 0.05);
  EXPECT_EQ(Expression("-1.17E-7", "")(Point::Zero()), -1.17e-7);
}

TEST(Coefficient, SaysWhatIsWrong) {
  for (const auto& [text, message] : std::vector<std::pair<std::string, std::string>>{
           {"oak=1", "-k: the mesh has no region named 'oak'; it has 'cast iron', 'wood'"},
           {"wood=1,wood=2", "'wood' is given twice"},
           {"wood=x=1", "stray ="},
           {"fast", "-k: 'fast' is neither a number nor a formula"},
           {"nan", "neither a number"},
           {"1,", "neither a number"},
           {"1/0", "not finite"},
           {"1+z", "uses z, but the mesh has 2"},
           {"ln(x)", "not finite at (0, 0, 0)"}}) {
    const auto use = [&given = text] {
      Coefficient(given, "-k").by_label(materials(), 2)[0].at(0)(Point::Zero());
    };
    EXPECT_THAT(use, fails_with<InputError>(message)) << text;
  }
  EXPECT_THAT([] { Expression("1,5", "-prior_mean"); }, fails_with<InputError>("decimal point"));
}

}  // namespace
}  // namespace backcast::test
