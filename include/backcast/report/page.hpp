#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace backcast {

/// Text made safe for HTML content and attributes.
std::string escape_html(std::string_view text);

/// One self-contained HTML page without scripts. Every argument but a figure is plain text.
class Page {
 public:
  explicit Page(std::string title) : title_(std::move(title)) {}

  // These open the page, whenever they are added.

  /// A sentence of the opening paragraph.
  void conclude(std::string_view sentence);
  /// A sentence of the paragraph that follows it.
  void detail(std::string_view sentence);
  void warn(std::string_view remark);
  /// A headline number.
  void fact(std::string_view value, std::string_view label);

  // These follow in the order in which they are added.

  void section(std::string_view heading, std::string_view explanation = {});
  void paragraph(std::string_view text);
  /// A row of the results of figure(), which wraps to the width of the window.
  void figures(const std::vector<std::string>& row);
  /// Only the first rows of a long table are shown, followed by a count of the rest.
  void table(const std::vector<std::string>& header,
             const std::vector<std::vector<std::string>>& rows);
  void code(std::string_view text);

  [[nodiscard]] bool has_conclusion() const { return !conclusion_.empty(); }
  [[nodiscard]] std::string html() const;

 private:
  std::string title_;
  std::string conclusion_;
  std::string details_;
  std::string warnings_;
  std::string facts_;
  std::string body_;
};

}  // namespace backcast
