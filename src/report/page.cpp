#include "backcast/report/page.hpp"

#include <fmt/ranges.h>

#include <algorithm>

namespace backcast {
namespace {

constexpr std::size_t longest_table = 40;

constexpr std::string_view style_sheet = R"(
body { font: 16px/1.5 system-ui, sans-serif; color: #1c2430; background: #fff;
       max-width: 1080px; margin: 2.5rem auto; padding: 0 1.25rem; overflow-wrap: anywhere }
h1 { font-size: 1.7rem; line-height: 1.2; margin: 0 0 .8rem }
h2 { font-size: 1.2rem; margin: 2.2rem 0 .3rem; padding-top: 1rem; border-top: 1px solid #e1e5ea }
p { max-width: 50rem; margin: .3rem 0 .8rem; color: #4a5565 }
ul { font-size: .85rem; color: #4a5565; margin: .8rem 0; padding-left: 1.1rem }
.conclusion { font-size: 1.15rem; color: inherit }
.warning { max-width: none; font-size: .9rem; margin: .4rem 0; color: inherit;
           background: #fff6e0; border-left: 4px solid #e69f00; padding: .5rem .8rem }
.row { display: flex; flex-wrap: wrap; gap: 1rem 1.5rem; margin: 1rem 0; align-items: flex-start }
.fact { background: #f3f5f8; border-radius: 6px; padding: .6rem 1rem; font-size: .85rem; color: #4a5565 }
.fact b { display: block; font-size: 1.35rem; color: #1c2430 }
figure { margin: 0; max-width: 100%; break-inside: avoid }
figcaption { font-weight: 600; font-size: .95rem }
svg { display: block; max-width: 100%; height: auto; font-size: 12px }
text { fill: #4a5565 }
.legend { font-size: .8rem; color: #4a5565; display: flex; flex-wrap: wrap; gap: 0 1rem }
.legend svg { display: inline; margin-right: .3rem }
table { border-collapse: collapse; font-size: .9rem; font-variant-numeric: tabular-nums; margin: .5rem 0 }
th, td { text-align: right; padding: .2rem .8rem; border-bottom: 1px solid #e1e5ea }
th:first-child, td:first-child { text-align: left; padding-left: 0 }
pre { background: #f3f5f8; border-radius: 6px; padding: .8rem 1rem; font-size: .85rem; white-space: pre-wrap }
)";

std::string table_row(const std::vector<std::string>& cells, std::string_view tag) {
  std::string row = "<tr>";
  for (const std::string& cell : cells)
    row += fmt::format("<{0}>{1}</{0}>", tag, escape_html(cell));
  return row + "</tr>\n";
}

}  // namespace

std::string escape_html(std::string_view text) {
  constexpr std::string_view special = "<>&\"'";
  std::string safe;
  for (const char c : text) {
    if (special.find(c) == std::string_view::npos) {
      safe += c;
    } else {
      safe += fmt::format("&#{};", static_cast<int>(c));
    }
  }
  return safe;
}

void Page::conclude(std::string_view sentence) { conclusion_ += escape_html(sentence) + "\n"; }

void Page::detail(std::string_view sentence) {
  details_ += fmt::format("<li>{}</li>\n", escape_html(sentence));
}

void Page::warn(std::string_view remark) {
  warnings_ += fmt::format("<p class='warning'><b>Note:</b> {}</p>\n", escape_html(remark));
}

void Page::fact(std::string_view value, std::string_view label) {
  facts_ +=
      fmt::format("<div class='fact'><b>{}</b>{}</div>\n", escape_html(value), escape_html(label));
}

void Page::section(std::string_view heading, std::string_view explanation) {
  body_ += fmt::format("<h2>{}</h2>\n", escape_html(heading));
  if (!explanation.empty()) paragraph(explanation);
}

void Page::paragraph(std::string_view text) {
  body_ += fmt::format("<p>{}</p>\n", escape_html(text));
}

void Page::figures(const std::vector<std::string>& row) {
  body_ += fmt::format("<div class='row'>\n{}</div>\n", fmt::join(row, ""));
}

void Page::table(const std::vector<std::string>& header,
                 const std::vector<std::vector<std::string>>& rows) {
  const std::size_t shown = std::min(rows.size(), longest_table);
  body_ += "<table>\n" + table_row(header, "th");
  for (std::size_t i = 0; i < shown; ++i) body_ += table_row(rows[i], "td");
  body_ += "</table>\n";
  if (shown < rows.size()) {
    paragraph(fmt::format("The result files hold {} more rows.", rows.size() - shown));
  }
}

void Page::code(std::string_view text) {
  body_ += fmt::format("<pre>{}</pre>\n", escape_html(text));
}

std::string Page::html() const {
  return fmt::format(R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<title>{0}</title>
<style>{1}</style>
</head>
<body>
<h1>{0}</h1>
<p class='conclusion'>{2}</p>
<div class='row'>{5}</div>
{4}<ul>{3}</ul>
{6}</body>
</html>
)",
                     escape_html(title_), style_sheet, conclusion_, details_, warnings_, facts_,
                     body_);
}

}  // namespace backcast
