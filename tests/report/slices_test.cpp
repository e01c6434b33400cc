#include "backcast/report/slices.hpp"

#include "backcast/fem/space.hpp"
#include "backcast/report/map.hpp"
#include "support/support.hpp"

namespace backcast::test {
namespace {

NodalMesh nodal_box(const Box& box, int degree) {
  Mesh mesh = box_mesh(world(), box);
  const std::vector<Components> free(mesh.tags().boundaries.count);
  return Space(std::move(mesh), degree, free).nodal_mesh();
}

// A polynomial that the elements hold exactly.
double polynomial(const Point& x, int degree) {
  return std::pow(1 + 2e3 * x[0] - 1e3 * x[1] + 3e3 * x[2], degree);
}

Vector at_nodes(const NodalMesh& mesh) {
  Vector values(mesh.points.rows());
  for (Index i = 0; i < values.size(); ++i) {
    Point x = Point::Zero();
    x.head(mesh.points.cols()) = mesh.points.row(i);
    values[i] = polynomial(x, mesh.element.degree);
  }
  return values;
}

TEST(Slicer, ReproducesPolynomialsAtEveryPixel) {
  const std::vector<Box> boxes{{{2}, {1e-3}},
                               {{3, 4}, {2e-3, 1e-3}},
                               {{3, 2}, {1e-3, 1e-3}, false},
                               {{2, 3, 2}, {1e-3, 3e-3, 1e-3}},
                               {{2, 1, 2}, {1e-3, 4e-3, 1e-3}, false}};
  for (const Box& box : boxes) {
    for (const int degree : {1, 2}) {
      const NodalMesh mesh = nodal_box(box, degree);
      const std::vector<Slice> slices = Slicer(world(), mesh)(at_nodes(mesh));
      EXPECT_EQ(slices.size(), box.counts.size() == 3 ? 3 : 1);
      for (const Slice& slice : slices) {
        const Matrix expected = Matrix::NullaryExpr(
            slice.values.rows(), slice.values.cols(),
            [&](Index i, Index j) { return polynomial(slice.centre(i, j), degree); });
        EXPECT_LT(relative_error(slice.values, expected), 1e-10);
        EXPECT_EQ(slice.high[slice.across], box.size[slice.across]);
      }
    }
  }
}

TEST(Slicer, FollowsACellThatIsNotAffine) {
  const Matrix corners{{0, 0}, {1e-3, 0}, {2e-3, 1e-3}, {0, 2e-3}};
  NodalMesh quadrilateral{{Shape::quadrilateral, 1}, my_rows(corners)};
  if (rank_of(world()) == 0) quadrilateral.cells = {0, 1, 2, 3};
  const Slice slice = Slicer(world(), quadrilateral)(at_nodes(quadrilateral)).front();
  EXPECT_NEAR(slice.values(300, 200), polynomial(slice.centre(300, 200), 1), 1e-10);
}

TEST(Slicer, LeavesTheOutsideBlank) {
  const Matrix corners{{0, 0}, {1, 0}, {0, 1}};
  NodalMesh triangle{{Shape::triangle, 1}, my_rows(corners)};
  if (rank_of(world()) == 0) triangle.cells = {0, 1, 2};
  const Slice slice = Slicer(world(), triangle)(Vector::Ones(triangle.points.rows())).front();
  const Index side = slice.values.rows();
  EXPECT_EQ(slice.values.array().isNaN().count(), side * (side - 1) / 2);
  EXPECT_NEAR(slice.values(0, 0), 1, 1e-15);
}

TEST(Map, IsSmallAndKeepsNamesAsText) {
  const NodalMesh mesh = nodal_box({{4, 4}}, 1);
  const std::string html =
      figure(Map{"title", Slicer(world(), mesh)(at_nodes(mesh)), {{"<b>", {0.5, 0.5, 0}}}});
  EXPECT_THAT(html, testing::HasSubstr("base64,iVBORw0KGgo"));  // PNG's signature
  EXPECT_THAT(html, testing::HasSubstr("<title>&#60;b&#62;</title>"));
  EXPECT_LT(html.size(), 50'000);
}

}  // namespace
}  // namespace backcast::test
