#pragma once

#include <memory>
#include <string>
#include <vector>

#include "backcast/fem/mesh.hpp"

namespace backcast {

/// A number, or a formula in x, y and z. Its InputErrors begin with its origin, and are thrown
/// only on the ranks that meet them.
class Expression {
 public:
  Expression(double value) : constant_(value) {}  // NOLINT(google-explicit-constructor)
  Expression(const std::string& text, const std::string& origin);

  [[nodiscard]] bool is_constant() const { return formula_ == nullptr; }

  /// Refuses a formula that uses a coordinate which the mesh lacks.
  void require_dimension(int dimension) const;

  /// Always finite.
  double operator()(const Point& x) const { return is_constant() ? constant_ : evaluate(x); }

 private:
  struct Formula;
  [[nodiscard]] double evaluate(const Point& x) const;

  double constant_ = 0;
  std::shared_ptr<Formula> formula_;
};

/// The components of a scalar, a vector or a tensor.
using Components = std::vector<Expression>;

/// A quantity that may differ between the named groups of a mesh. By default it is not given.
struct Coefficient {
  struct Part {
    std::string group;  ///< empty: wherever no other part applies
    Components components;
  };

  Coefficient() = default;
  Coefficient(double value) : parts{{"", {value}}} {}  // NOLINT(google-explicit-constructor)

  /// From a list such as "1+x, steel=45, wood=0.1,0.3", where NAME= begins a part.
  Coefficient(const std::string& text, std::string option);

  [[nodiscard]] bool given() const { return !parts.empty(); }

  /// For each label its components, which are empty where no part applies. Where groups
  /// overlap, the later part holds.
  [[nodiscard]] std::vector<Components> by_label(const Labels& labels, int dimension) const;

  std::vector<Part> parts;
  std::string origin = "a coefficient";
};

}  // namespace backcast
