#include "backcast/fem/coefficient.hpp"

#include <fmt/format.h>
#include <muParser.h>

#include <algorithm>
#include <cmath>
#include <numbers>

namespace backcast {
namespace {

std::string trimmed(const std::string& text, const char* unwanted = " \t") {
  const std::size_t first = text.find_first_not_of(unwanted);
  if (first == std::string::npos) return "";
  return text.substr(first, text.find_last_not_of(unwanted) - first + 1);
}

// The items between the commas that are outside all parentheses.
std::vector<std::string> split_list(const std::string& text) {
  std::vector<std::string> items(1);
  int depth = 0;
  for (const char c : text) {
    depth += static_cast<int>(c == '(') - static_cast<int>(c == ')');
    if (c == ',' && depth == 0) {
      items.emplace_back();
    } else {
      items.back() += c;
    }
  }
  return items;
}

// The first = that is not part of ==, <=, >= or !=.
std::size_t find_assignment(const std::string& text) {
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (std::string_view("=<>!").find(text[i]) == std::string_view::npos) continue;
    if (text[i + 1] == '=') {
      ++i;
    } else if (text[i] == '=') {
      return i;
    }
  }
  return std::string::npos;
}

}  // namespace

struct Expression::Formula {
  mu::Parser parser;
  Point position = Point::Zero();  // the parser reads its variables here
  int dimension = 0;
  std::string description;
};

Expression::Expression(const std::string& text, const std::string& origin)
    : formula_(std::make_shared<Formula>()) {
  formula_->description = fmt::format("{}: '{}'", origin, trimmed(text));
  if (find_assignment(text) != std::string::npos) {
    throw InputError("{} has a stray =; write == to compare", formula_->description);
  }
  mu::Parser& parser = formula_->parser;
  try {
    parser.ClearConst();
    parser.DefineConst("pi", std::numbers::pi);
    for (int axis = 0; axis < 3; ++axis) parser.DefineVar({"xyz"[axis]}, &formula_->position[axis]);
    parser.SetExpr(text);
    int results = 0;
    constant_ = *parser.Eval(results);
    if (results != 1) {
      throw InputError("{} is a list; give one value, with a decimal point rather than a comma",
                       formula_->description);
    }
    for (const auto& [name, place] : parser.GetUsedVar()) formula_->dimension = name[0] - 'x' + 1;
  } catch (const mu::ParserError& error) {
    throw InputError("{} is neither a number nor a formula in x, y and z: {}",
                     formula_->description, error.GetMsg());
  }
  if (formula_->dimension > 0) return;
  if (!std::isfinite(constant_)) throw InputError("{} is not finite", formula_->description);
  formula_.reset();
}

void Expression::require_dimension(int dimension) const {
  if (is_constant() || formula_->dimension <= dimension) return;
  throw InputError("{} uses {}, but the mesh has {} dimension(s)", formula_->description,
                   "xyz"[formula_->dimension - 1], dimension);
}

double Expression::evaluate(const Point& x) const {
  formula_->position = x;
  const double value = formula_->parser.Eval();
  if (!std::isfinite(value)) {
    throw InputError("{} is not finite at ({:g}, {:g}, {:g})", formula_->description, x[0], x[1],
                     x[2]);
  }
  return value;
}

Coefficient::Coefficient(const std::string& text, std::string option) : origin(std::move(option)) {
  for (std::string item : split_list(text)) {
    const std::size_t equals = find_assignment(item);
    if (equals != std::string::npos) {
      const std::string group = trimmed(item.substr(0, equals), " \t'\"");
      if (std::ranges::count(parts, group, &Part::group) > 0) {
        throw InputError("{}: '{}' is given twice", origin, group);
      }
      parts.push_back({group, {}});
      item.erase(0, equals + 1);
    }
    if (parts.empty()) parts.emplace_back();
    parts.back().components.emplace_back(item, origin);
  }
}

std::vector<Components> Coefficient::by_label(const Labels& labels, int dimension) const {
  const auto rest = std::ranges::find(parts, "", &Part::group);
  std::vector<Components> result(labels.count,
                                 rest == parts.end() ? Components() : rest->components);
  for (const Part& part : parts) {
    for (const Expression& component : part.components) component.require_dimension(dimension);
    if (part.group.empty()) continue;
    for (const int label : labels.of(part.group, origin)) result[label] = part.components;
  }
  return result;
}

}  // namespace backcast
