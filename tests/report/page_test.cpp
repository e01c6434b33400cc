#include "backcast/report/page.hpp"

#include <regex>

#include "backcast/report/plot.hpp"
#include "support/support.hpp"

namespace backcast::test {
namespace {

using testing::HasSubstr;
using testing::IsSupersetOf;
using testing::Not;

std::vector<std::string> matches(const std::string& text, const std::string& pattern) {
  const std::regex expression(pattern);
  return {std::sregex_token_iterator(text.begin(), text.end(), expression, 1), {}};
}

std::vector<std::string> labels_for(double low, double high, bool logarithmic = false) {
  const Plot plot{.y = {.logarithmic = logarithmic}, .series = {{"", {5, 6}, {low, high}}}};
  return matches(figure(plot), "'end'>(.*?)</text>");
}

TEST(Page, NamesStayText) {
  const std::string name = "<script>alert('&')</script>";
  Page page(name);
  page.conclude(name);
  page.warn(name);
  page.fact(name, name);
  page.section(name, name);
  page.table({name}, {{name}});
  page.code(name);
  page.figures({figure(Plot{name, {name}, {name}, {{name, {0, 1}, {0, 1}}}})});
  EXPECT_THAT(page.html(), Not(HasSubstr("<script")));
  EXPECT_THAT(page.html(), Not(HasSubstr("'&'")));
  EXPECT_THAT(page.html(), HasSubstr("&#60;script&#62;alert(&#39;&#38;&#39;)"));
}

TEST(Plot, TicksAreRoundAndDistinctAtAnyScale) {
  EXPECT_THAT(labels_for(-0.3, 0.9), IsSupersetOf({"-0.2", "0", "0.6"}));
  EXPECT_THAT(labels_for(293.1501, 293.1507), IsSupersetOf({"293.1502", "293.1503"}));
  EXPECT_THAT(labels_for(1e-9, 1.6e-9), IsSupersetOf({"1e-09", "1.1e-09", "1.5e-09"}));
  EXPECT_THAT(labels_for(0.1, 1e4, true),
              IsSupersetOf({"0.1", "1", "10<tspan dy='-5' font-size='9'>4</tspan>"}));
  EXPECT_THAT(labels_for(2, 7, true), IsSupersetOf({"2", "7"}));
}

TEST(Plot, PointsLieOnTheirTicks) {
  const std::string svg = figure(
      Plot{.y = {.logarithmic = true}, .series = {{"", {0, 1, 2}, {0.01, 10, 1000}, Style::dots}}});
  const double tick = std::stod(matches(svg, "y='([0-9.]+)' text-anchor='end'>10</text>").at(0));
  const double dot = std::stod(matches(svg, " ([0-9.]+)h0").at(1));
  EXPECT_NEAR(dot, tick - 4, 0.11);  // a label's baseline is 4 pixels below its tick
}

TEST(Plot, ValuesThatCannotBeShownAreLeftOut) {
  for (const std::vector<double>& y :
       {std::vector<double>{NAN, INFINITY, 0}, {-1, 3, 3}, {0, 0, 0}}) {
    for (const Style style : {Style::line, Style::dots, Style::band}) {
      for (const bool logarithmic : {false, true}) {
        const std::string svg = figure(
            Plot{.y = {.logarithmic = logarithmic}, .series = {{"a", {1, 2, 3}, y, style, 0, y}}});
        EXPECT_THAT(svg, Not(testing::ContainsRegex("nan|inf")));
      }
    }
  }
}

TEST(Plot, LongSeriesStaySmallAndKeepTheirSpikes) {
  const Vector noise = random_matrix(200'000, 1, 1);
  Series series{"", counting(noise.size()), {noise.begin(), noise.end()}};
  series.y[123'456] = 100;
  const std::string line = figure(Plot{.series = {series}});
  EXPECT_LT(line.size(), 30'000);
  EXPECT_THAT(line, HasSubstr("V21V"));  // 8 + 292 * 0.05 / 1.1 pixels from the top
  series.style = Style::dots;
  EXPECT_LT(figure(Plot{.series = {series}}).size(), 60'000);
}

}  // namespace
}  // namespace backcast::test
