#pragma once

#include <functional>
#include <vector>

#include "backcast/fem/space.hpp"

// Bilinear forms, cell by cell. A form refers to its space, which must outlive it.
namespace backcast {

/// A row per test function and a column per trial function.
using CellMatrix = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor,
                                 max_cell_nodes, max_cell_nodes>;

/// Adds a cell's part to the matrix. It may throw on one rank alone.
using Form = std::function<void(Index cell, const CellMap& map, CellMatrix& matrix)>;

Form operator+(Form a, Form b);

/// A function of position that knows whether it is constant.
template <class T>
struct Varying {
  T constant;
  std::function<T(const Point&)> formula;  ///< empty if it is constant

  static Varying of(bool is_constant, std::function<T(const Point&)> function) {
    if (is_constant) return {function(Point::Zero()), {}};
    return {T{}, std::move(function)};
  }

  T operator()(const Point& x) const { return formula ? formula(x) : constant; }
};

// One for each label of the cells, or of the facets.
using Scalars = std::vector<Varying<double>>;
using Velocities = std::vector<Varying<Point>>;
using Tensors = std::vector<Varying<Eigen::Matrix3d>>;

Form mass_form(const Space& space, Scalars weight);             ///< weight u w
Form surface_form(const Space& space, Scalars weight);          ///< weight u w, on facets
Form stiffness_form(const Space& space, Tensors conductivity);  ///< k grad u . grad w
Form advection_form(const Space& space, Velocities velocity);   ///< (v . grad u) w

/// The gradients of the basis functions with respect to position.
NodeVectors physical_gradients(const CellMap& map, const Sample& sample);

/// The integral over the body. Collective.
double integrate(const Mesh& mesh, const Scalars& function);

}  // namespace backcast
