#include "backcast/fem/forms.hpp"

#include <Eigen/LU>

namespace backcast {
namespace {

bool is_simplex(const Element& element) { return reference_cell(element.shape).simplex; }

void add_products(double weight, const NodeValues& values, CellMatrix& matrix) {
  for (Index i = 0; i < values.size(); ++i) {
    for (Index j = 0; j < values.size(); ++j) matrix(i, j) += weight * (values[i] * values[j]);
  }
}

}  // namespace

Form operator+(Form a, Form b) {
  return [a = std::move(a), b = std::move(b)](Index cell, const CellMap& map, CellMatrix& matrix) {
    a(cell, map, matrix);
    b(cell, map, matrix);
  };
}

NodeVectors physical_gradients(const CellMap& map, const Sample& sample) {
  const Eigen::Matrix3d inverse = map.jacobian(sample).inverse();
  return inverse.transpose().lazyProduct(sample.gradients);
}

Form mass_form(const Space& space, Scalars weight) {
  const Element& element = space.element();
  const std::vector<Sample> rule = cell_rule(element, element.degree + 1);
  CellMatrix unit = CellMatrix::Zero(element.size(), element.size());
  for (const Sample& sample : rule) add_products(sample.weight, sample.values, unit);
  return [&labels = space.mesh().tags().cell_labels, weight = std::move(weight), rule, unit,
          affine = is_simplex(element)](Index cell, const CellMap& map, CellMatrix& matrix) {
    const Varying<double>& here = weight[labels[cell]];
    if (!here.formula && here.constant == 0) return;
    if (!here.formula && affine) {
      matrix += here.constant * map.jacobian(rule[0]).determinant() * unit;
      return;
    }
    for (const Sample& sample : rule) {
      add_products(here(map.position(sample)) * map.measure(sample), sample.values, matrix);
    }
  };
}

Form surface_form(const Space& space, Scalars weight) {
  const Element& element = space.element();
  std::vector<FaceRule> rules(reference_cell(element.shape).faces.size());
  for (int face = 0; face < std::ssize(rules); ++face) {
    rules[face] = face_rule(element, face, element.degree + 1);
  }
  return [&mesh = space.mesh(), weight = std::move(weight), rules](Index cell, const CellMap& map,
                                                                   CellMatrix& matrix) {
    for (const Facet& facet : mesh.facets_of(cell)) {
      for (const Sample& sample : rules[facet.face].samples) {
        const double here = weight[facet.label](map.position(sample));
        add_products(here * map.measure(rules[facet.face], sample), sample.values, matrix);
      }
    }
  };
}

Form stiffness_form(const Space& space, Tensors conductivity) {
  const Element& element = space.element();
  return [&labels = space.mesh().tags().cell_labels, conductivity = std::move(conductivity),
          full = cell_rule(element, element.degree + 1),
          exact = cell_rule(element, element.degree + (is_simplex(element) ? 0 : 1))](
             Index cell, const CellMap& map, CellMatrix& matrix) {
    const Varying<Eigen::Matrix3d>& here = conductivity[labels[cell]];
    for (const Sample& sample : here.formula ? full : exact) {
      const Eigen::Matrix3d jacobian = map.jacobian(sample);
      const Eigen::Matrix3d inverse = jacobian.inverse();
      const Eigen::Matrix3d k = here.formula ? here.formula(map.position(sample)) : here.constant;
      const Eigen::Matrix3d pulled_back =
          sample.weight * jacobian.determinant() * (inverse * k * inverse.transpose());
      for (Index i = 0; i < matrix.rows(); ++i) {
        const Point flux = pulled_back * sample.gradients.col(i);
        matrix(i, i) += flux.dot(sample.gradients.col(i));
        for (Index j = 0; j < i; ++j) {
          const double entry = flux.dot(sample.gradients.col(j));
          matrix(i, j) += entry;
          matrix(j, i) += entry;
        }
      }
    }
  };
}

Form advection_form(const Space& space, Velocities velocity) {
  return [&labels = space.mesh().tags().cell_labels, velocity = std::move(velocity),
          rule = cell_rule(space.element(), space.element().degree + 1)](
             Index cell, const CellMap& map, CellMatrix& matrix) {
    for (const Sample& sample : rule) {
      const Point v = velocity[labels[cell]](map.position(sample)) * map.measure(sample);
      const NodeValues along = physical_gradients(map, sample).transpose().lazyProduct(v);
      matrix += sample.values.lazyProduct(along.transpose());
    }
  };
}

double integrate(const Mesh& mesh, const Scalars& function) {
  const Element element{mesh.shape(), 1};
  const std::vector<Sample> full = cell_rule(element, 2);
  const std::vector<Sample> exact = is_simplex(element) ? cell_rule(element, 1) : full;
  long double sum = 0;  // so that the order of the cells hardly matters
  together(mesh.comm(), [&] {
    for (Index cell = 0; cell < mesh.cell_count(); ++cell) {
      const Varying<double>& here = function[mesh.tags().cell_labels[cell]];
      const CellMap map = mesh.map(cell);
      for (const Sample& sample : here.formula ? full : exact) {
        sum += map.measure(sample) *
               (here.formula ? here.formula(map.position(sample)) : here.constant);
      }
    }
  });
  return sum_over(mesh.comm(), static_cast<double>(sum));
}

}  // namespace backcast
