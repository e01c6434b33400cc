#include <cmath>
#include <fstream>
#include <numbers>

#include "backcast/fem/assembly.hpp"
#include "backcast/petsc/ledger.hpp"
#include "support/meshes.hpp"

namespace backcast::test {
namespace {

Mesh fixture(const std::string& name) {
  return read_gmsh(world(), data_file("gmsh/" + name + ".msh"));
}

std::string content_of(const std::string& name) {
  std::ifstream file(data_file("gmsh/" + name + ".msh"), std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

Mesh mesh_of(const std::string& content) {
  const Scratch scratch;
  return read_gmsh(world(), scratch.write("part.msh", content));
}

std::string format22(const std::string& nodes, const std::string& elements) {
  return fmt::format(
      "$MeshFormat\n2.2 0 8\n$EndMeshFormat\n$Nodes\n{}\n$EndNodes\n$Elements\n{}\n$EndElements\n",
      nodes, elements);
}

double volume_of(const Mesh& mesh) {
  return integrate(mesh, Scalars(mesh.tags().regions.count, {1}));
}

double area_of(const Space& space, const std::string& name) {
  const Labels& boundaries = space.mesh().tags().boundaries;
  Scalars indicator(boundaries.count, {0});
  for (const int label : boundaries.of(name, "")) indicator[label] = {1};
  const Vector ones = Vector::Ones(space.node_count());
  return sum_over(world(), apply_form(space, surface_form(space, indicator), ones).sum());
}

// The quarter disc has four chords.
const double quarter_area = 2 * std::sin(std::numbers::pi / 8);
const double arc_length = 8 * std::sin(std::numbers::pi / 16);

TEST(Gmsh, PassesOverBoundingBoxesAndNotesPeriodicWalls) {
  std::string content = content_of("text41") + "$Periodic\n0\n$EndPeriodic\n";
  content.replace(content.find("5.551115123125783e-17"), 21, "1.797693134862316e+308");
  EXPECT_NEAR(volume_of(mesh_of(content)), quarter_area, 1e-9);
  if (rank_of(world()) == 0) {
    EXPECT_THAT(ledger().notes, testing::Contains(testing::HasSubstr("periodic")));
  }
}

TEST(Gmsh, ReadsEveryFormatAlike) {
  const Matrix points = gather(world(), free_space(fixture("text41"), 1).nodal_mesh().points);
  EXPECT_LT(points.maxCoeff(), 1.5) << "the stray point is no vertex";
  for (const char* name : {"text22", "binary22", "text41", "binary41", "order2", "parametric"}) {
    SCOPED_TRACE(name);
    const Space space = free_space(fixture(name), 1);
    EXPECT_EQ(space.total_nodes(), points.rows());
    EXPECT_NEAR(volume_of(space.mesh()), quarter_area, 1e-9);
    EXPECT_EQ(space.mesh().tags().regions.names(), "'body', 'steel'");
    EXPECT_NEAR(area_of(space, "outer arc"), arc_length, 1e-9);
    EXPECT_NEAR(area_of(space, "wall"), arc_length + 2, 1e-9);
    EXPECT_NEAR(area_of(space, "7"), 1, 1e-9);
  }
}

TEST(Gmsh, ToleratesWhatEditorsAndPostProcessingAdd) {
  std::string content;
  for (const char c : content_of("text41") + "$NodeData\n1\n\"T\"\n$EndNodeData\n") {
    content += c == '\n' ? "\r\n" : std::string(1, c);
  }
  const Mesh mesh = mesh_of("\xEF\xBB\xBF$Comments\r\nfrom CAD\r\n$EndComments\r\n" + content);
  EXPECT_NEAR(volume_of(mesh), quarter_area, 1e-9);
  EXPECT_EQ(mesh.tags().regions.names(), "'body', 'steel'");
}

TEST(Gmsh, InventsNoGroups) {
  const Mesh mesh = fixture("ungrouped");
  EXPECT_NEAR(volume_of(mesh), quarter_area, 1e-9);
  EXPECT_TRUE(mesh.tags().regions.groups.empty() && mesh.tags().boundaries.groups.empty());
}

TEST(Gmsh, ReadsMixedCellsAndHexahedra) {
  const Space mixed = free_space(fixture("mixed"), 1);
  EXPECT_NEAR(volume_of(mixed.mesh()), quarter_area, 1e-9);
  EXPECT_THAT(ledger().notes, testing::Contains(testing::HasSubstr("are cut in two")));
  const Space column = free_space(refine(fixture("hexahedra"), 1), 2);
  EXPECT_NEAR(volume_of(column.mesh()), 2.125, 1e-9);
  EXPECT_NEAR(area_of(column, "bottom"), 2.125, 1e-9);
}

TEST(Gmsh, ReadsSeparatePiecesInEitherOrientationWithSparseTags) {
  const Mesh mesh =
      mesh_of(format22("4\n90 3 0 0\n7 0 0 0\n8 1 0 0\n900 5 0 0", "2\n1 1 0 7 8\n2 1 0 900 90"));
  EXPECT_EQ(mesh.tags().piece, (std::vector{0, 1}));
  EXPECT_NEAR(volume_of(mesh), 3, 1e-14);
}

TEST(Gmsh, RefusesWithTheRemedy) {
  const std::string corners = "3\n1 0 0 0\n2 1 0 0\n3 0 1 0";
  const std::string triangle = "1\n5 2 0 1 2 3";
  for (const auto& [content, message] : std::vector<std::pair<std::string, std::string>>{
           {content_of("text40"), "-format msh41"},
           {content_of("partitioned"), "without -part"},
           {content_of("curves"), "Physical Surface"},
           {content_of("skin"), "Physical Volume"},
           {content_of("prisms"), "tetrahedra alone or hexahedra alone"},
           {"name,x,y\n", "is not a Gmsh mesh"},
           {format22("3\n1 0 0 0\n2 1 0 0\n3 0 0 1", triangle), "plane z = 0"},
           {format22("3\n1 0 0 0\n2 1 0 0\n3 2 0 0", triangle), "element 5, at (0, 0, 0), is flat"},
           {format22("3\n1 0 0 0\n2 1 0 0\n3 nan 1 0", triangle), "part.msh:8: a coordinate"},
           {format22("3\n1 0 0 0\n2 1 0 0\n2 0 1 0", triangle), "node 2 is defined twice"},
           {format22("1000000000000\n1 0 0 0", triangle), "part.msh:7: \"$EndNodes\" stands"},
           {format22(corners, "1\n5 2 0 1 2 4"), "node 4, which is not defined"},
           {format22(corners, "0\n5 2 0 1 2 3"), "more than was announced"},
           {format22(corners, "0"), "there are no cells"},
           {format22("4\n1 0 0 0\n2 1 0 0\n3 0 1 0\n4 1 1 0", "1\n5 3 0 1 2 3 4"), "tangled"},
           {format22("4\n1 0 0 0\n2 1 0 0\n3 2 0 0\n4 3 0 0", "3\n1 1 0 1 2\n2 1 0 2 3\n3 1 0 2 4"),
            "overlaps"}}) {
    EXPECT_THAT([&text = content] { mesh_of(text); }, fails_with<InputError>(message));
  }
}

// Each rank damages files of its own. BACKCAST_FUZZ_ROUNDS makes this a longer fuzzing run.
TEST(Gmsh, SurvivesTruncationAndDamage) {
  const Scratch scratch;
  const std::filesystem::path path = scratch / fmt::format("{}.msh", rank_of(world()));
  const auto accepts = [&](const std::string& content) {
    remove(path);  // overwriting would wait for the disk
    std::ofstream(path, std::ios::binary) << content;
    try {
      const Space space = free_space(read_gmsh(PETSC_COMM_SELF, path), 2);
      EXPECT_GT(volume_of(space.mesh()), 0);
      return true;
    } catch (const InputError&) {
      return false;
    }
  };
  const char* const asked = std::getenv("BACKCAST_FUZZ_ROUNDS");
  const int rounds = asked != nullptr ? std::stoi(asked) : 100;
  const Random random{static_cast<std::uint64_t>(rank_of(world()))};
  for (const char* name : {"text22", "binary22", "text41", "binary41", "mixed", "hexahedra"}) {
    const std::string whole = content_of(name);
    for (int round = 0; round < rounds; ++round) {
      const auto place = [&](double u) { return std::size_t(u * double(whole.size() - 1)); };
      EXPECT_FALSE(accepts(whole.substr(0, place(random.uniforms(round, 0)[0])))) << name;
      std::string damaged = whole;
      for (int change = 0; change <= round % 3; ++change) {
        const auto u = random.uniforms(round, 1, change);
        const std::string bytes = u[1] < 0.5 ? std::string(1, static_cast<char>(int(u[2] * 256)))
                                             : whole.substr(place(u[2]), int(u[3] * 4));
        damaged.replace(std::min(place(u[0]), damaged.size()), 1, bytes);
      }
      accepts(damaged);
    }
  }
}

}  // namespace
}  // namespace backcast::test
