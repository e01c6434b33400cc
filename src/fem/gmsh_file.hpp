#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "backcast/fem/element.hpp"

namespace backcast {

/// Gives equal values one index.
template <class T>
class Catalogue {
 public:
  int index_of(const T& value) {
    const auto [entry, is_new] = indices_.try_emplace(value, size());
    if (is_new) values_.push_back(value);
    return entry->second;
  }
  const T& operator[](int index) const { return values_[index]; }
  [[nodiscard]] int size() const { return static_cast<int>(values_.size()); }

 private:
  std::map<T, int> indices_;
  std::vector<T> values_;
};

/// The elements of one shape.
struct GmshElements {
  std::vector<std::int64_t> tags;
  std::vector<std::int64_t> corners;  ///< node tags; the nodes of higher orders are dropped
  std::vector<int> groups;            ///< an index into GmshFile::group_sets for each
};

/// What a .msh file says, before any of it is checked as a mesh.
struct GmshFile {
  std::vector<std::int64_t> node_tags;
  std::vector<Point> nodes;
  GmshElements points;
  std::array<GmshElements, 5> elements;              ///< by Shape
  Catalogue<std::vector<int>> group_sets;            ///< sorted numbers of physical groups
  std::map<std::pair<int, int>, std::string> names;  ///< by dimension and number
  int geometry_dimension = 0;                        ///< if the file lists its entities
  bool curved = false;

  GmshElements& of(Shape shape) { return elements[static_cast<int>(shape)]; }
};

/// Takes time and memory in proportion to the content, whatever counts it claims. PETSc's reader
/// trusts them, and loses coordinates and physical groups without a word.
GmshFile parse_gmsh(std::string_view content, const std::string& name);

}  // namespace backcast
