#include <png.h>
#include <unistd.h>

#include <cstring>
#include <regex>

#include "harness.hpp"

namespace backcast::test {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

const std::string coarse_plate = " -options_file runs/plate/case.yaml -box 8,8";

// Without its pictures' bytes, in which any letters may occur.
std::string page_of(const Outcome& run) {
  std::string page = read_file(run.folder / "report.html");
  for (std::size_t at = 0; (at = page.find("base64,", at)) != std::string::npos;) {
    page.erase(at, page.find('\'', at) - at);
  }
  return page;
}

TEST(Report, EveryCommandShowsItsResults) {
  const Sandbox box;
  box.write("rod.csv", "name,x\na,0.3\nb,0.6\n");
  const std::string rod = " -box 20 -sensors rod.csv -noise_std 0.1 -prior_scale 3";
  const std::string field = " -box 20 -time 0.01 -noise_exponent 1 -noise_type laplace";
  const std::string scales = " -noise_scale 0.01 -prior_scale 1";
  const std::vector<std::pair<std::string, std::vector<std::string>>> cases{
      {"simulate -times 0.01:0.01:0.1" + rod, {"truth", "The readings"}},
      {"infer -data out0/data.csv" + rod, {"within 2 standard deviations", "The fit"}},
      {"simulate" + field + scales, {"truth", "the field that is seen"}},
      {"infer -field out2/field.csv" + field + scales, {"Most probable state", "The modes"}},
      {"infer -samples 1" + coarse_plate,
       {"Standard deviation", "<title>s16</title>", "Draw 1", "p8"}},
      {"reduce -options_file runs/cube/case.yaml -box 3,3,3", {"The spectrum", "z = 0.5"}},
      {"compare -rank 4 -times 0.01:0.01:0.1" + rod, {"Bayes risk", "tlbt"}},
      {"design -box 20 -candidates rod.csv -count 1 -times 0.01:0.01:0.1 -noise_std 0.1 "
       "-prior_scale 3",
       {"Chose 1 of 2", "Positions"}},
      {"modes -box 6,6 -modes 3", {"Mode 3", "<image"}},
      {"consistency -samples 10" + field, {"noise scale b", "bound"}}};
  for (std::size_t i = 0; i < cases.size(); ++i) {
    const Outcome run = box.run(cases[i].first, {.out = fmt::format("out{}", i)});
    ASSERT_TRUE(succeeded(run)) << cases[i].first;
    const std::string page = page_of(run);
    for (const std::string& text : cases[i].second) EXPECT_THAT(page, HasSubstr(text));
    EXPECT_THAT(page, ContainsRegex("class='conclusion'>[A-Za-z0-9]"));
    EXPECT_THAT(page, Not(ContainsRegex("[^a-z](nan|inf)[^a-z]|<script|https?:")))
        << cases[i].first;
  }
}

TEST(Report, ItsCommandRepeatsTheRunFromAnywhere) {
  const Sandbox box;
  const Outcome first = box.run("infer -diffusivity '0.05*(1+x)'" + coarse_plate);
  ASSERT_TRUE(succeeded(first));
  const std::string probes = read_file(first.folder / "probes.csv");
  const std::string page = page_of(first);
  const std::size_t start = page.find("<pre>backcast") + std::strlen("<pre>backcast");
  const std::string arguments =
      std::regex_replace(page.substr(start, page.find("</pre>") - start), std::regex("&#39;"), "'");
  const Sandbox elsewhere;
  const Outcome second = elsewhere.run(arguments);
  ASSERT_TRUE(succeeded(second));
  EXPECT_EQ(read_file(second.folder / "probes.csv"), probes);
}

// Only a map has many pixels that are much greener than they are red or blue.
int green_pixels(const std::filesystem::path& file) {
  png_image image{.version = PNG_IMAGE_VERSION};
  if (png_image_begin_read_from_file(&image, file.c_str()) == 0) return 0;
  image.format = PNG_FORMAT_RGB;
  std::vector<png_color> pixels(std::size_t{image.width} * image.height);
  if (png_image_finish_read(&image, nullptr, pixels.data(), 0, nullptr) == 0) return 0;
  return static_cast<int>(std::ranges::count_if(
      pixels, [](png_color p) { return p.green > p.red + 20 && p.green > p.blue + 20; }));
}

TEST(Report, ABrowserDrawsTheMapsAndKeepsNamesAsText) {
  const Sandbox box;
  if (box.shell("command -v chromium").status != 0) GTEST_SKIP() << "no chromium on PATH";
  box.write("probes.csv", "name,x,y\n</title><marquee>&amp;,0.5,0.5\n");
  ASSERT_TRUE(succeeded(box.run("infer" + coarse_plate + " -probes probes.csv", {.ranks = 3})));
  const Outcome browser = box.shell(fmt::format(
      "timeout 120 chromium --headless {} --disable-gpu --disable-quic --no-first-run "
      "--disable-background-networking --disable-component-update --disable-sync "
      "--user-data-dir=profile --window-size=1200,1000 --screenshot=page.png --dump-dom "
      "\"file://$PWD/out/report.html\"",
      geteuid() == 0 ? "--no-sandbox" : ""));
  ASSERT_EQ(browser.status, 0) << browser;
  EXPECT_THAT(browser.out, HasSubstr("<td>&lt;/title&gt;&lt;marquee&gt;&amp;amp;</td>"));
  EXPECT_THAT(browser.out, Not(HasSubstr("<marquee")));
  EXPECT_GT(green_pixels(box / "page.png"), 30'000);
}

}  // namespace
}  // namespace backcast::test
