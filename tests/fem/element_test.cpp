#include "backcast/fem/element.hpp"

#include <cmath>

#include "support/support.hpp"

namespace backcast::test {
namespace {

constexpr std::array shapes = {Shape::segment, Shape::triangle, Shape::quadrilateral,
                               Shape::tetrahedron, Shape::hexahedron};

TEST(Element, IsNodalAndItsGradientsMatchDifferences) {
  const Point x(0.2, 0.3, 0.15);
  for (const Shape shape : shapes) {
    for (const int degree : {1, 2}) {
      const Element element{shape, degree};
      for (int i = 0; i < element.size(); ++i) {
        const Vector values = element.values(reference_cell(shape).nodes[i]);
        EXPECT_EQ(values, Vector::Unit(element.size(), i));
      }
      Matrix differences(3, element.size());  // exact for quadratics
      for (int axis = 0; axis < 3; ++axis) {
        const Point step = Point::Unit(axis) / 2;
        differences.row(axis) = element.values(x + step) - element.values(x - step);
      }
      EXPECT_LT(relative_error(element.gradients(x), differences), 1e-14);
    }
  }
}

TEST(Quadrature, IntegratesAQuinticOnATetrahedron) {
  double sum = 0;
  for (const Sample& sample : cell_rule({Shape::tetrahedron, 1}, 3)) {
    const NodeValues& b = sample.values;
    sum += sample.weight * b[1] * b[1] * b[2] * b[3] * b[3];
  }
  EXPECT_NEAR(sum, 2.0 * 2.0 / 40320, 1e-18);  // a! b! c! / (a + b + c + 3)!
}

TEST(CellMap, InvertsASkewedQuadrilateral) {
  CellMap map{Shape::quadrilateral, 2, {}};
  map.corners.resize(3, 4);
  map.corners << 0, 3, 2, -1, 0, 0.5, 1, 2, 0, 0, 0, 0;
  const Point reference(0.9, 0.7, 0);
  EXPECT_LT((map.reference_of(map.position(reference)) - reference).norm(), 1e-13);
}

}  // namespace
}  // namespace backcast::test
