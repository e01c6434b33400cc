#include <fmt/format.h>

#include <Eigen/Geometry>
#include <algorithm>
#include <limits>
#include <numeric>

#include "backcast/storage/file.hpp"
#include "serial_mesh.hpp"

namespace backcast {
namespace {

// An element or a face as its sorted vertices, so that equal ones sort together.
template <std::size_t size>
struct Keyed {
  std::array<PetscInt, size> vertices;
  PetscInt index;
  auto operator<=>(const Keyed&) const = default;
};

// Visits each run of equal keys, in which the indices increase. A first pass by lowest vertex
// leaves only short ranges to sort.
template <std::size_t size, class VerticesOf, class Visit>
void for_each_run(Index count, int corners, Index vertices, const VerticesOf& vertex_of,
                  const Visit& visit) {
  const auto key_of = [&](Index index) {
    Keyed<size> key{{}, static_cast<PetscInt>(index)};
    key.vertices.fill(std::numeric_limits<PetscInt>::max());
    for (int i = 0; i < corners; ++i) key.vertices[i] = static_cast<PetscInt>(vertex_of(index, i));
    std::ranges::sort(key.vertices);
    return key;
  };
  std::vector<Index> starts(vertices + 1, 0);
  for (Index i = 0; i < count; ++i) ++starts[key_of(i).vertices[0]];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  std::vector<Keyed<size>> keys(count);
  for (Index i = 0; i < count; ++i) {
    const Keyed<size> key = key_of(i);
    keys[--starts[key.vertices[0]]] = key;
  }
  for (Index v = 0; v < vertices; ++v) {
    std::sort(keys.begin() + starts[v], keys.begin() + starts[v + 1]);
  }
  for (auto first = keys.begin(); first != keys.end();) {
    const auto end = std::find_if(first, keys.end(),
                                  [&](const auto& key) { return key.vertices != first->vertices; });
    visit(std::span(first, end));
    first = end;
  }
}

class Builder {
 public:
  Builder(GmshFile file, const std::string& name) : file_(std::move(file)), name_(name) {}

  SerialMesh build() && {
    resolve_node_tags();
    choose_shape();
    drop_repeated_cells();
    keep_used_vertices();
    require_flat();
    orient_cells();
    label_cells();
    find_facets();
    if (file_.curved) {
      remark("its curved elements are read as straight ones; -degree 2 gives a quadratic solution");
    }
    return std::move(mesh_);
  }

 private:
  template <class... Args>
  [[noreturn]] void fail(fmt::format_string<Args...> format, Args&&... args) const {
    throw InputError("{}: {}", name_, fmt::format(format, std::forward<Args>(args)...));
  }

  void remark(const std::string& text) { mesh_.remarks.push_back(name_ + ": " + text); }

  [[nodiscard]] const ReferenceCell& reference() const { return reference_cell(mesh_.shape); }
  GmshElements& cells() { return file_.of(mesh_.shape); }

  int unite(int a, int b) {
    std::vector<int> both;
    std::ranges::set_union(file_.group_sets[a], file_.group_sets[b], std::back_inserter(both));
    return file_.group_sets.index_of(both);
  }

  // Sorts the nodes by tag, and makes the elements refer to their places.
  void resolve_node_tags() {
    std::vector<std::int64_t>& tags = file_.node_tags;
    std::vector<Index> order(tags.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, {}, [&](Index i) { return tags[i]; });
    for (const Index i : order) mesh_.points.push_back(file_.nodes[i]);
    std::ranges::sort(tags);
    if (const auto twice = std::ranges::adjacent_find(tags); twice != tags.end()) {
      fail("node {} is defined twice; save the mesh again", *twice);
    }
    const auto resolve = [&](GmshElements& elements) {
      if (std::ssize(elements.corners) > std::numeric_limits<PetscInt>::max() / 2) {
        fail("the mesh is too large for PETSc's indices; use a coarser one with -refine");
      }
      for (std::int64_t& node : elements.corners) {
        const bool in_place = node > 0 && node <= std::ssize(tags) && tags[node - 1] == node;
        const auto found =
            in_place ? tags.begin() + node - 1 : std::ranges::lower_bound(tags, node);
        if (found == tags.end() || *found != node) {
          fail("an element uses node {}, which is not defined; save the mesh again", node);
        }
        node = found - tags.begin();
      }
    };
    resolve(file_.points);
    std::ranges::for_each(file_.elements, resolve);
  }

  void choose_shape() {
    const auto has = [&](Shape shape) { return !file_.of(shape).tags.empty(); };
    if (has(Shape::tetrahedron) && has(Shape::hexahedron)) {
      fail("tetrahedra and hexahedra are mixed; mesh with one of the two");
    }
    for (const Shape shape : {Shape::segment, Shape::quadrilateral, Shape::triangle,
                              Shape::tetrahedron, Shape::hexahedron}) {
      if (has(shape)) mesh_.shape = shape;
    }
    if (!has(mesh_.shape)) fail("there are no cells; mesh the geometry, with gmsh -2 or gmsh -3");
    if (mesh_.shape == Shape::triangle && has(Shape::quadrilateral)) cut_quadrilaterals();
  }

  void cut_quadrilaterals() {
    const GmshElements& quads = file_.of(Shape::quadrilateral);
    for (std::size_t quad = 0; quad < quads.tags.size(); ++quad) {
      const auto node = [&](int i) { return quads.corners[4 * quad + i % 4]; };
      const auto area = [&](int i) {
        const Point& apex = mesh_.points[node(i + 1)];
        return (mesh_.points[node(i)] - apex).cross(mesh_.points[node(i + 2)] - apex)[2];
      };
      // The diagonal that gives the more equal halves is inside even a concave cell.
      const int start = area(0) * area(2) >= 0.999 * area(1) * area(3) ? 0 : 1;
      for (const int i : {start, start + 2}) {
        cells().corners.insert(cells().corners.end(), {node(i), node(i + 1), node(i + 2)});
        cells().tags.push_back(quads.tags[quad]);
        cells().groups.push_back(quads.groups[quad]);
      }
    }
    remark(fmt::format("its {} quadrilaterals are cut in two, to go with its triangles",
                       quads.tags.size()));
  }

  // Format 2.2 repeats an element for each physical group that it is in.
  void drop_repeated_cells() {
    GmshElements all = std::exchange(cells(), {});
    const int corners = reference().corners;
    std::vector<bool> repeated(all.tags.size(), false);
    for_each_run<max_corners>(
        std::ssize(all.tags), corners, std::ssize(mesh_.points),
        [&](Index cell, int i) { return all.corners[cell * corners + i]; },
        [&](auto same) {
          for (const auto& copy : same.subspan(1)) {
            all.groups[same[0].index] = unite(all.groups[same[0].index], all.groups[copy.index]);
            repeated[copy.index] = true;
          }
        });
    for (std::size_t cell = 0; cell < repeated.size(); ++cell) {
      if (repeated[cell]) continue;
      cells().tags.push_back(all.tags[cell]);
      cells().groups.push_back(all.groups[cell]);
      for (int i = 0; i < corners; ++i) {
        mesh_.cells.push_back(static_cast<PetscInt>(all.corners[cell * corners + i]));
      }
    }
  }

  // Unused nodes all become one vertex beyond the last, which no face of a cell has.
  void keep_used_vertices() {
    std::vector<bool> used(mesh_.points.size(), false);
    for (const PetscInt node : mesh_.cells) used[node] = true;
    vertex_of_node_.assign(used.size(), static_cast<PetscInt>(std::ranges::count(used, true)));
    PetscInt count = 0;
    for (std::size_t node = 0; node < used.size(); ++node) {
      if (!used[node]) continue;
      mesh_.points[count] = mesh_.points[node];
      vertex_of_node_[node] = count++;
    }
    mesh_.points.resize(count);
    for (PetscInt& node : mesh_.cells) node = vertex_of_node_[node];
  }

  void require_flat() {
    const int dimension = reference().dimension;
    double extent = 0;
    double off_plane = 0;
    for (Point& point : mesh_.points) {
      extent = std::max(extent, (point - mesh_.points[0]).head(dimension).norm());
      off_plane = std::max(off_plane, point.tail(3 - dimension).norm());
      point.tail(3 - dimension).setZero();
    }
    const bool flat = off_plane <= 1e-9 * extent;
    if (flat && file_.geometry_dimension <= dimension) return;
    fail(
        "{}. Gmsh saves only the elements of physical groups, if there are any: put the body in a "
        "Physical {}, and mesh it with gmsh -{}{}",
        dimension == 1 ? "there are only lines" : "there are only surface elements",
        dimension == 1 ? "Surface" : "Volume", dimension + 1,
        dimension == 1 ? ". A 1D mesh must lie on the x axis"
                       : ". A 2D mesh must lie in the plane z = 0");
  }

  void orient_cells() {
    const ReferenceCell& shape = reference();
    const std::vector<Sample> rule = cell_rule({mesh_.shape, 1}, shape.simplex ? 1 : 2);
    CellMap map{mesh_.shape, shape.dimension, {}};
    map.corners.resize(3, shape.corners);
    for (std::size_t cell = 0; cell < cells().tags.size(); ++cell) {
      PetscInt* const corner = &mesh_.cells[cell * shape.corners];
      for (int i = 0; i < shape.corners; ++i) map.corners.col(i) = mesh_.points[corner[i]];
      const double sign = map.measure(rule[0]) < 0 ? -1 : 1;
      const double least = 1e-13 * std::pow(map.diameter(), shape.dimension);
      for (const Sample& sample : rule) {
        if (sign * map.measure(sample) > least) continue;
        fail("element {}, at ({:g}, {:g}, {:g}), is flat or tangled; mesh the geometry again",
             cells().tags[cell], map.corners(0, 0), map.corners(1, 0), map.corners(2, 0));
      }
      if (sign > 0) continue;
      std::swap(corner[0], corner[shape.simplex ? 1 : 2]);
      if (mesh_.shape == Shape::hexahedron) std::swap(corner[4], corner[6]);
    }
  }

  // A label stands for a set of physical groups and one further property, which is returned.
  std::vector<int> describe(const Catalogue<std::pair<int, int>>& meanings, int dimension,
                            Labels& labels) const {
    std::map<std::string, std::vector<int>> members;
    std::vector<int> properties;
    for (int label = 0; label < meanings.size(); ++label) {
      for (const int number : file_.group_sets[meanings[label].first]) {
        const auto name = file_.names.find({dimension, number});
        const bool named = name != file_.names.end() && !name->second.empty();
        members[named ? name->second : std::to_string(number)].push_back(label);
      }
      properties.push_back(meanings[label].second);
    }
    labels.count = meanings.size();
    for (const auto& [name, list] : members) labels.groups.push_back({name, list});
    return properties;
  }

  void label_cells() {
    const int corners = reference().corners;
    std::vector<PetscInt> parent(mesh_.points.size());  // disjoint sets of vertices
    std::iota(parent.begin(), parent.end(), 0);
    const auto root = [&](PetscInt vertex) {
      while (parent[vertex] != vertex) vertex = parent[vertex] = parent[parent[vertex]];
      return vertex;
    };
    for (std::size_t i = 0; i < mesh_.cells.size(); ++i) {
      const PetscInt a = root(mesh_.cells[i]);
      const PetscInt b = root(mesh_.cells[i - i % corners]);
      parent[std::max(a, b)] = std::min(a, b);
    }
    Catalogue<PetscInt> pieces;
    Catalogue<std::pair<int, int>> meanings;
    for (std::size_t cell = 0; cell < cells().tags.size(); ++cell) {
      const int piece = pieces.index_of(root(mesh_.cells[cell * corners]));
      mesh_.tags.cell_labels.push_back(meanings.index_of({cells().groups[cell], piece}));
    }
    mesh_.tags.piece = describe(meanings, reference().dimension, mesh_.tags.regions);
    if (pieces.size() > 1) {
      remark(fmt::format(
          "the mesh is in {} separate pieces; if they should touch, join them in Gmsh with "
          "Coherence or BooleanFragments",
          pieces.size()));
    }
  }

  const GmshElements& facet_elements() {
    if (mesh_.shape == Shape::segment) return file_.points;
    if (reference().dimension == 2) return file_.of(Shape::segment);
    return file_.of(reference().simplex ? Shape::triangle : Shape::quadrilateral);
  }

  // The faces of the cells are matched with each other, and with the file's elements of their
  // dimension, which follow them in the indices.
  void find_facets() {
    const ReferenceCell& shape = reference();
    const GmshElements& given = facet_elements();
    const auto per_cell = static_cast<PetscInt>(shape.faces.size());
    const auto corners = static_cast<int>(shape.faces[0].size());
    const Index faces = std::ssize(cells().tags) * per_cell;
    const int no_groups = file_.group_sets.index_of({});
    const auto vertex_of = [&](Index index, int i) {
      if (index >= faces) return vertex_of_node_[given.corners[(index - faces) * corners + i]];
      return mesh_.cells[index / per_cell * shape.corners + shape.faces[index % per_cell][i]];
    };
    Catalogue<std::pair<int, int>> meanings;
    Index strays = 0;
    const auto add_facet = [&](auto same) {
      const auto sides = std::ranges::count_if(same, [&](auto& key) { return key.index < faces; });
      int groups = no_groups;
      for (const auto& key : same.subspan(sides)) {
        groups = unite(groups, given.groups[key.index - faces]);
      }
      if (sides > 2) {
        fail("element {} overlaps others; mesh the geometry again, after Coherence",
             cells().tags[same[2].index / per_cell]);
      }
      if (sides == 0 && groups != no_groups) ++strays;
      if (sides == 0 || (sides == 2 && groups == no_groups)) return;
      mesh_.tags.facets.push_back({same[0].index / per_cell,
                                   static_cast<int>(same[0].index % per_cell),
                                   meanings.index_of({groups, sides == 1})});
    };
    for_each_run<4>(faces + std::ssize(given.tags), corners, std::ssize(mesh_.points) + 1,
                    vertex_of, add_facet);
    std::ranges::stable_sort(mesh_.tags.facets, {}, &Facet::cell);
    mesh_.tags.exterior = describe(meanings, shape.dimension - 1, mesh_.tags.boundaries);
    if (strays > 0) {
      remark(
          "some named boundary elements touch no cell and are ignored; check that the whole body "
          "is in physical groups");
    }
  }

  GmshFile file_;
  const std::string& name_;
  SerialMesh mesh_;
  std::vector<PetscInt> vertex_of_node_;
};

}  // namespace

SerialMesh mesh_of_elements(GmshFile file, const std::string& name) {
  return Builder(std::move(file), name).build();
}

Mesh read_gmsh(MPI_Comm comm, const std::filesystem::path& file) {
  SerialMesh whole;
  on_root(comm, [&] {
    const File input = open_input(file);
    GmshFile parsed = parse_gmsh(read_bytes(input.get(), file_size(file)), file.string());
    whole = mesh_of_elements(std::move(parsed), file.string());
  });
  return distribute(comm, std::move(whole));
}

}  // namespace backcast
