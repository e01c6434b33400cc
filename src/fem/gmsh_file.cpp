#include "gmsh_file.hpp"

#include <algorithm>
#include <charconv>
#include <cstring>
#include <optional>

#include "backcast/petsc/error.hpp"
#include "backcast/petsc/ledger.hpp"

// The formats are those of the Gmsh reference manual's chapter "Gmsh file formats".
namespace backcast {
namespace {

struct ElementType {
  int code;
  std::optional<Shape> shape;  // nothing for a point
  int nodes;
};

constexpr std::array<ElementType, 18> element_types = {{
    {15, std::nullopt, 1},
    {1, Shape::segment, 2},
    {8, Shape::segment, 3},
    {26, Shape::segment, 4},
    {2, Shape::triangle, 3},
    {9, Shape::triangle, 6},
    {21, Shape::triangle, 10},
    {3, Shape::quadrilateral, 4},
    {16, Shape::quadrilateral, 8},
    {10, Shape::quadrilateral, 9},
    {36, Shape::quadrilateral, 16},
    {4, Shape::tetrahedron, 4},
    {11, Shape::tetrahedron, 10},
    {29, Shape::tetrahedron, 20},
    {5, Shape::hexahedron, 8},
    {17, Shape::hexahedron, 20},
    {12, Shape::hexahedron, 27},
    {92, Shape::hexahedron, 64},
}};

class Parser {
 public:
  Parser(std::string_view content, const std::string& name) : content_(content), name_(name) {}

  GmshFile parse() && {
    read_format();
    for (section_ = word(); !section_.empty(); section_ = word()) read_section();
    return std::move(file_);
  }

 private:
  [[noreturn]] void fail(const std::string& problem) const {
    if (binary_) throw InputError("{}, byte {}: {}", name_, at_, problem);
    const std::string_view before = content_.substr(0, at_);
    throw InputError("{}:{}: {}", name_, 1 + std::ranges::count(before, '\n'), problem);
  }

  [[noreturn]] void fail_damaged(const std::string& problem) const {
    if (at_ == content_.size()) {
      fail(fmt::format("the file ends inside {}; it is cut short, so copy or save it again",
                       section_.substr(0, 40)));
    }
    fail(fmt::format("{} in {}; the file is damaged, so save it again", problem, section_));
  }

  std::string_view word() {
    const auto blank = [&] { return content_[at_] <= ' ' && content_[at_] >= 0; };
    while (at_ < content_.size() && blank()) ++at_;
    const std::size_t start = at_;
    while (at_ < content_.size() && !blank()) ++at_;
    return content_.substr(start, at_ - start);
  }

  std::string_view rest_of_line() {
    const std::size_t start = at_;
    at_ = std::min(content_.find('\n', at_), content_.size() - 1) + 1;
    return content_.substr(start, at_ - start);
  }

  template <class T>
  T text() {
    const std::string_view token = word();
    T value{};
    const auto [end, error] = std::from_chars(token.begin(), token.end(), value);
    if (error != std::errc() || end != token.end()) {
      fail_damaged(fmt::format("{:?} stands where a number belongs", token.substr(0, 20)));
    }
    return value;
  }

  // A number in the file's own encoding.
  template <class T>
  T read() {
    if (!binary_) return text<T>();
    if (content_.size() - at_ < sizeof(T)) {
      at_ = content_.size();
      fail_damaged("");
    }
    T value{};
    std::memcpy(&value, &content_[at_], sizeof(T));
    at_ += sizeof(T);
    return value;
  }

  // Counts and the tags of nodes and elements have 8 bytes in format 4.1, and 4 before.
  std::int64_t read_size() { return modern_ ? read<std::int64_t>() : read<std::int32_t>(); }

  // They need not be finite: the bounding box of an empty entity may be the largest double,
  // rounded up.
  void skip_numbers(int count) {
    for (int i = 0; i < count; ++i) {
      if (binary_) {
        read<double>();
      } else if (word().empty()) {
        fail_damaged("");
      }
    }
  }

  void read_format() {
    section_ = "$MeshFormat";
    if (content_.starts_with("\xEF\xBB\xBF")) at_ = 3;
    std::string_view first = word();
    if (first == "$Comments") {
      at_ = std::min(content_.find(section_), content_.size());
      first = word();
    }
    if (first != section_) {
      throw InputError(
          "{} is not a Gmsh mesh, as it does not begin with $MeshFormat; make one with "
          "gmsh -3 -format msh41 (or -2 in the plane)",
          name_);
    }
    const auto version = text<double>();
    modern_ = version == 4.1;
    if (!modern_ && !(version >= 2 && version < 3)) {
      fail(fmt::format("Gmsh format {} is not supported; save with -format msh41", version));
    }
    const bool binary = text<int>() != 0;
    const int width = text<int>();
    rest_of_line();
    binary_ = binary;
    if (binary_ && (width != 8 || read<std::int32_t>() != 1)) {
      fail("this binary file is from another kind of machine, or damaged; save it as text");
    }
    expect_end();
  }

  void expect_end() {
    if (word() != fmt::format("$End{}", section_.substr(1))) {
      fail_damaged("there is more than was announced");
    }
  }

  void read_section() {
    if (!section_.starts_with('$')) fail("a section should begin here; save the file again");
    rest_of_line();
    if (section_ == "$PhysicalNames") {
      read_names();
    } else if (section_ == "$Entities" && modern_) {
      read_entities();
    } else if (section_ == "$Nodes") {
      modern_ ? read_node_blocks() : read_node_list();
    } else if (section_ == "$Elements") {
      modern_ ? read_element_blocks() : read_element_list();
    } else if (section_ == "$PartitionedEntities") {
      fail("the mesh is partitioned; save it whole, without -part");
    } else if (section_ == "$ParametricNodes") {
      fail("the nodes are parametric; save with -format msh41, or with Mesh.SaveParametric = 0");
    } else {
      if (section_ == "$Periodic") {
        note(fmt::format(
            "{} pairs some boundaries as periodic; they are treated as separate walls.", name_));
      }
      at_ =
          std::min(content_.find(fmt::format("$End{}", section_.substr(1)), at_), content_.size());
    }
    expect_end();
  }

  void read_names() {
    for (int left = text<int>(); left > 0; --left) {
      const int dimension = text<int>();
      const int number = text<int>();
      const std::string_view line = rest_of_line();
      const std::size_t open = line.find('"');
      const std::size_t close = line.rfind('"');
      if (open == close) fail_damaged("a name lacks its quotes");
      file_.names[{dimension, number}] = line.substr(open + 1, close - open - 1);
    }
  }

  // The sign of a group's number is the orientation of its member.
  int read_group() {
    const std::int64_t number = read<std::int32_t>();
    return static_cast<int>(std::abs(number));
  }

  void read_entities() {
    const std::array counts = {read_size(), read_size(), read_size(), read_size()};
    for (int dimension = 0; dimension < 4; ++dimension) {
      for (std::int64_t i = 0; i < counts[dimension]; ++i) {
        const int tag = read<std::int32_t>();
        skip_numbers(dimension == 0 ? 3 : 6);
        std::vector<int> groups;
        for (auto left = read_size(); left > 0; --left) groups.push_back(read_group());
        std::ranges::sort(groups);
        entity_groups_[{dimension, tag}] = file_.group_sets.index_of(groups);
        for (auto left = dimension == 0 ? 0 : read_size(); left > 0; --left) read<std::int32_t>();
        file_.geometry_dimension = dimension;
      }
    }
  }

  void read_position() {
    Point& position = file_.nodes.emplace_back();
    for (double& coordinate : position) coordinate = read<double>();
    if (!(position.norm() <= max_length)) fail_damaged("a coordinate is NaN or absurdly large");
  }

  void read_node_list() {
    const auto count = text<std::int64_t>();
    rest_of_line();
    for (std::int64_t i = 0; i < count; ++i) {
      file_.node_tags.push_back(read_size());
      read_position();
    }
  }

  // Format 4.1 begins with the counts of blocks and of items, and the range of their tags.
  template <class ReadBlock>
  void read_blocks(const ReadBlock& read_block) {
    const std::array header = {read_size(), read_size(), read_size(), read_size()};
    std::int64_t items = 0;
    for (std::int64_t block = 0; block < header[0]; ++block) {
      const std::pair<int, int> entity{read<std::int32_t>(), read<std::int32_t>()};
      const int kind = read<std::int32_t>();
      const std::int64_t count = read_size();
      if (count < 0) fail_damaged("a count is negative");
      read_block(entity, kind, count);
      items += count;
    }
    if (items != header[1]) {
      fail_damaged(fmt::format("{} items are announced and {} are", header[1], items));
    }
  }

  void read_node_blocks() {
    read_blocks([&](std::pair<int, int> entity, int parametric, std::int64_t count) {
      for (std::int64_t i = 0; i < count; ++i) file_.node_tags.push_back(read_size());
      for (std::int64_t i = 0; i < count; ++i) {
        read_position();
        if (parametric != 0) skip_numbers(entity.first);
      }
    });
  }

  [[nodiscard]] const ElementType& type_of(int code) const {
    const auto* const type = std::ranges::find(element_types, code, &ElementType::code);
    if (type == element_types.end()) {
      fail(fmt::format(
          "element type {} is not supported (prisms, pyramids and orders above 3 are not); mesh "
          "with tetrahedra alone or hexahedra alone, at -order 1",
          code));
    }
    return *type;
  }

  void read_element_nodes(const ElementType& type, std::int64_t tag, int groups) {
    GmshElements& elements = type.shape ? file_.of(*type.shape) : file_.points;
    const int corners = type.shape ? reference_cell(*type.shape).corners : 1;
    elements.tags.push_back(tag);
    elements.groups.push_back(groups);
    for (int i = 0; i < corners; ++i) elements.corners.push_back(read_size());
    for (int i = corners; i < type.nodes; ++i) read_size();
    file_.curved = file_.curved || type.nodes > corners;
  }

  void read_element_blocks() {
    read_blocks([&](std::pair<int, int> entity, int code, std::int64_t count) {
      const ElementType& type = type_of(code);
      const auto known = entity_groups_.find(entity);
      const int groups =
          known == entity_groups_.end() ? file_.group_sets.index_of({}) : known->second;
      for (std::int64_t i = 0; i < count; ++i) read_element_nodes(type, read_size(), groups);
    });
  }

  // In a binary file a run of elements shares its type and its number of attributes. The first
  // attribute is the physical group, or 0 for none.
  void read_element_list() {
    const auto count = text<std::int64_t>();
    rest_of_line();
    int code = 0;
    int attributes = 0;
    int run = 0;
    std::vector<int> group;
    for (std::int64_t i = 0; i < count; ++i) {
      if (binary_ && run-- == 0) {
        code = read<std::int32_t>();
        run = read<std::int32_t>();
        attributes = read<std::int32_t>();
        if (run <= 0) fail_damaged("a run of elements is empty");
        --run;
      }
      const std::int64_t tag = read_size();
      if (!binary_) {
        code = text<int>();
        attributes = text<int>();
      }
      const int number = attributes > 0 ? read_group() : 0;
      for (int j = 1; j < attributes; ++j) read<std::int32_t>();
      group.assign(number == 0 ? 0 : 1, number);
      read_element_nodes(type_of(code), tag, file_.group_sets.index_of(group));
    }
  }

  std::string_view content_;
  const std::string& name_;
  std::size_t at_ = 0;
  std::string_view section_;
  bool binary_ = false;
  bool modern_ = false;
  std::map<std::pair<int, int>, int> entity_groups_;
  GmshFile file_;
};

}  // namespace

GmshFile parse_gmsh(std::string_view content, const std::string& name) {
  return Parser(content, name).parse();
}

}  // namespace backcast
