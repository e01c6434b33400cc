#include "backcast/model/site_file.hpp"

#include "support/support.hpp"

namespace backcast::test {
namespace {

using testing::ElementsAre;
using testing::EndsWith;

TEST(SiteFile, ReadsPointsBallsAndRegions) {
  const Scratch scratch;
  const SiteTable table =
      read_sites(world(), scratch.write("s.csv",
                                        "Y (m),Name,X (m),radius,region,Std\n2,a,1\n"
                                        "4,#2,3,0.5,,0.1\n,c,,,Hot wall,\n"));
  EXPECT_THAT(table.names(), ElementsAre("a", "#2", "c"));
  EXPECT_THAT(table.std, ElementsAre(std::nullopt, 0.1, std::nullopt));
  EXPECT_THAT(table.sites[0].position, ElementsAre(1, 2));
  EXPECT_EQ(table.sites[1].radius, 0.5);
  EXPECT_THAT(table.sites[1].origin, EndsWith("s.csv:3"));
  EXPECT_EQ(table.sites[2].region, "Hot wall");
}

TEST(SiteFile, RefusesBadRows) {
  const Scratch scratch;
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"name,x\na,1\nA,2\n", "line 3: the name 'A' is a duplicate"},
      {"name,x\n,1\n", "name is empty"},
      {"name,x,y\na,1,NaN\n", "line 2: column 'y'"},
      {"name,x,z\na,1,2\n", "but not y"},
      {"name,x (m),y (mm)\na,1,2\n", "both 'm' and 'mm'"},
      {"name,x,std\na,1,0\n", "must be positive"},
      {"name,x,radius\na,1,-1\n", "cannot be negative"},
  };
  for (const auto& [content, message] : cases) {
    const auto path = scratch.write("s.csv", content);
    EXPECT_THAT([&] { read_sites(world(), path); }, fails_with<InputError>(message));
  }
}

TEST(SiteFile, ReadsAField) {
  const Scratch scratch;
  const PointValues field =
      read_field(world(), scratch.write("f.csv", "value;y;x\n5;2;1\n\n6;4;3"));
  EXPECT_EQ(relative_error(field.points, Matrix{{1, 2}, {3, 4}}), 0);
  EXPECT_THAT(field.values, ElementsAre(5, 6));
  EXPECT_THAT(field.origin(1), EndsWith("f.csv:4"));
}

}  // namespace
}  // namespace backcast::test
