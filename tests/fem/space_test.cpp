#include <petscdmplex.h>

#include "backcast/fem/assembly.hpp"
#include "backcast/fem/field.hpp"
#include "support/meshes.hpp"

namespace backcast::test {
namespace {

Space walled_space(const Box& box, int degree, const std::string& value = "0") {
  Mesh mesh = box_mesh(world(), box);
  const auto fixed = Coefficient(value, "-dirichlet").by_label(mesh.tags().boundaries, 3);
  return {std::move(mesh), degree, fixed};
}

TEST(Box, NumbersVerticesWithXFastestAndCutsFromLowerLeft) {
  const NodalMesh mesh = free_space(box_mesh(world(), {{2, 1}, {4, 3}}), 1).nodal_mesh();
  EXPECT_EQ(gather(world(), mesh.points), Matrix({{0, 0}, {2, 0}, {4, 0}, {0, 3}, {2, 3}, {4, 3}}));
  const std::vector<std::int64_t> cells = {0, 1, 4, 0, 4, 3, 1, 2, 5, 1, 5, 4};
  const Share mine = even_share(world(), 4);
  EXPECT_THAT(mesh.cells,
              testing::ElementsAreArray(std::span(cells).subspan(3 * mine.first, 3 * mine.count)));
}

TEST(Box, RefusesWhatIsNoBoxOrCannotFit) {
  const auto making = [](const Box& box) { return [=] { box_mesh(world(), box); }; };
  EXPECT_THAT(making({{900000, 900000}}), fails_with<InputError>("-box: 1.62e+12 cells"));
  EXPECT_THAT(making({{4, 0}}), fails_with<InputError>("positive whole numbers"));
  EXPECT_THAT(making({{4, 4}, {1, 1, 1}}), fails_with<InputError>("-box_size"));
  EXPECT_THAT([] { refine(box_mesh(world(), {{4, 4}}), 30); }, fails_with<InputError>("-refine"));
  EXPECT_THAT([] { walled_space({{1, 1}}, 1); }, fails_with<InputError>("nothing is unknown"));
}

// PETSc must find the same volume in positively oriented cells, and each vertex owned once.
TEST(Mesh, IsAValidDistributedPlex) {
  for (const Box& box : boxes_of_every_shape()) {
    const Mesh mesh = refine(box_mesh(world(), box), 1);
    Owned<DM, DMDestroy> full;
    check(DMPlexInterpolate(mesh.plex(), full.out()));
    double volume = 0;
    for (PetscInt cell = 0; cell < mesh.cell_count(); ++cell) {
      double part = 0;
      check(DMPlexComputeCellGeometryFVM(full, cell, &part, nullptr, nullptr));
      volume += part;
    }
    EXPECT_NEAR(sum_over(world(), volume), mesh.dimension() == 1 ? 2 : 3, 1e-12);
    check(DMPlexCheckGeometry(full));
    Vec coordinates = nullptr;
    PetscInt size = 0;
    check(DMGetCoordinates(mesh.plex(), &coordinates));
    check(VecGetSize(coordinates, &size));
    EXPECT_EQ(size, mesh.total_vertices() * mesh.dimension());
  }
}

TEST(Space, OrdersNodesAndCellsAsOneRankDoes) {
  for (const Box& box : boxes_of_every_shape()) {
    const auto on = [&](MPI_Comm comm) {
      return free_space(refine(box_mesh(comm, box), 1), 2).nodal_mesh();
    };
    const NodalMesh shared = on(world());
    const NodalMesh whole = on(PETSC_COMM_SELF);
    Index nodes = 1;
    for (const std::int64_t count : box.counts) nodes *= 4 * count + 1;
    EXPECT_EQ(whole.points.rows(), nodes);
    EXPECT_EQ(gather(world(), shared.points), whole.points);
    const std::int64_t first = offset_of(world(), std::ssize(shared.cells));
    EXPECT_THAT(shared.cells, testing::ElementsAreArray(&whole.cells[first], shared.cells.size()));
  }
}

TEST(Space, MovesValuesBetweenUnknownsAndNodes) {
  for (const Box& box : boxes_of_every_shape()) {
    const Space space = walled_space(box, 2, "1+x");
    const Block unknowns = space.coordinates().col(0).array() + 1;
    const Block nodes = space.to_nodes(unknowns) + space.boundary_values();
    EXPECT_EQ(nodes, Block(space.nodal_mesh().points.col(0).array() + 1));
    EXPECT_EQ(space.from_nodes(nodes), unknowns);
  }
}

TEST(Space, AllowsMoreRanksThanCells) {
  const Space space = walled_space({{1}}, 2);
  const auto mass = assemble(space, space.unknowns(), {mass_form(space, {{1}})});
  EXPECT_LT(relative_error(to_dense(mass[0]), Matrix{{8.0 / 15}}), 1e-14);
}

TEST(Refine, KeepsEverySideWhole) {
  for (const Box& box : boxes_of_every_shape()) {
    const Space space = free_space(refine(box_mesh(world(), box), 2), 1);
    const double volume = integrate(space.mesh(), {{1}});
    for (int side = 0; side < 2 * space.dimension(); ++side) {
      Scalars indicator(6, {0});
      indicator[side] = {1};
      const Vector ones = Vector::Ones(space.node_count());
      const double area = apply_form(space, surface_form(space, indicator), ones).sum();
      EXPECT_NEAR(sum_over(world(), area), volume / box.size[side / 2], 1e-12);
    }
  }
}

TEST(Noise, HasTheCovarianceOfItsFormOnAnyNumberOfRanks) {
  constexpr Share draws{3, 20000};
  const Random random{7, Purpose::sample};
  for (const bool stiffness : {false, true}) {
    const auto form = [&](const Space& space) {
      return stiffness ? stiffness_form(space, {{Eigen::Matrix3d::Identity()}})
                       : mass_form(space, {{1}});
    };
    const Box box{{2, 1}};
    const Space space = free_space(box_mesh(world(), box), 2);
    const Block noise = draw_noise(space, space.unknowns(), form(space), random, draws);
    const Matrix whole = gather(world(), noise);
    const Matrix covariance = product_nt(whole, whole) / draws.count;
    const auto matrix = assemble(space, space.unknowns(), {form(space)});
    EXPECT_LT(relative_error(covariance, to_dense(matrix[0])), 5 * std::sqrt(2.0 / draws.count));

    const Space alone = free_space(box_mesh(PETSC_COMM_SELF, box), 2);
    const Block serial = draw_noise(alone, alone.unknowns(), form(alone), random, {4, 2});
    EXPECT_LT(relative_error(gather(world(), space.to_nodes(noise.middleCols(1, 2))),
                             alone.to_nodes(serial)),
              1e-14);
  }
}

TEST(Field, MatchesRoundedRowsInAnyOrder) {
  const Space space = walled_space({{3, 3}, {1e-3, 1e-3}}, 2);
  const Matrix exact = gather(world(), space.nodal_mesh().points).colwise().reverse();
  const PointValues given{(exact * 1e6).array().round() / 1e6, exact.col(0) - 3 * exact.col(1),
                          "f.csv", [](Index row) { return fmt::format("f.csv:{}", row + 2); }};
  EXPECT_EQ(match_nodes(space, given), interpolate(space, Expression("x - 3*y", "-field")));

  const Matrix inside = gather(world(), space.coordinates());
  PointValues changed{inside, inside.col(0), given.file, given.origin};
  const auto matching = [&] { match_nodes(space, changed); };
  EXPECT_EQ(match_nodes(space, changed), Vector(space.coordinates().col(0)));
  changed.points(4, 1) += 0.8e-4;
  EXPECT_THAT(matching, fails_with<InputError>("f.csv:6: the mesh has no node at"));
  changed.points.row(4) = inside.row(0);
  changed.values[4] = 9;
  EXPECT_THAT(matching, fails_with<InputError>("has another value at f.csv:2"));
  changed.values[4] = changed.values[0];
  EXPECT_THAT(matching, fails_with<InputError>("f.csv has no value for the node"));
}

}  // namespace
}  // namespace backcast::test
