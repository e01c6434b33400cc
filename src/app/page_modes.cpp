#include "backcast/infer/consistency.hpp"
#include "pages.hpp"

namespace backcast {

void show_modes(Run& run, const NodalMesh& mesh, std::span<const NodalField> modes,
                const Vector& eigenvalues) {
  std::vector<NodalField> first;
  for (Index k = 0; k < std::min<Index>(std::ssize(modes), 12); ++k) {
    first.push_back(
        {fmt::format("Mode {}, \u03b1 = {:.5g}", k + 1, eigenvalues[k]), modes[k].values});
  }
  show_states(run, "The first modes",
              "A mode fades at a rate in proportion to its eigenvalue \u03b1.", mesh, {}, first);
  run.page.section("The eigenvalues");
  run.page.figures({figure(
      Plot{.x = {.label = "mode", .whole = true},
           .y = {"eigenvalue"},
           .series = {{"", counting(eigenvalues.size()), values_of(eigenvalues), Style::dots}}})});
}

void show_mode_signals(Run& run, const std::vector<double>& ratios) {
  const auto informed = std::ranges::count_if(ratios, [](double ratio) { return ratio > 1; });
  run.page.fact(std::to_string(informed), "informed modes");
  run.page.section("The modes", "Above 1, the field tells more about a mode than the prior does.");
  const auto last = static_cast<double>(ratios.size());
  run.page.figures({figure(Plot{"Signal against noise, by mode",
                                {.label = "mode", .whole = true},
                                {.logarithmic = true},
                                {{"", counting(ratios.size()), ratios, Style::dots},
                                 {"signal equals noise", {1, last}, {1, 1}, Style::dashed, 1}}})});
}

void show_consistency(Run& run, const std::vector<double>& noise_scales, const Consistency& study) {
  const std::vector<double> x(noise_scales.rbegin(), noise_scales.rend());
  const auto series = [&](std::string name, const Vector& values, Style style, int colour) {
    return Series{std::move(name), x, values_of(values.reverse()), style, colour};
  };
  run.page.section("Error against noise",
                   "The theorem bounds the MAP's mean square error by 2 C Tr(A^\u2212\u03c4) b, so "
                   "the error vanishes with the noise.");
  run.page.figures(
      {figure(Plot{.x = {"noise scale b", true},
                   .y = {"mean square error", true},
                   .series = {series("bound", study.bound, Style::dashed, Series::grey),
                              series("conditional mean", study.mean.values, Style::rings, 1),
                              series("MAP", study.map.values, Style::dots, 0)}})});
}

}  // namespace backcast
