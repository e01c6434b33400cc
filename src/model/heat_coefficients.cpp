#include "heat_coefficients.hpp"

#include <fmt/ranges.h>

#include <Eigen/LU>
#include <algorithm>

namespace backcast {
namespace {

bool all_constant(const Components& components) {
  return std::ranges::all_of(components, &Expression::is_constant);
}

// A name for the cells or facets of a label, in a message.
std::string name_label(const Labels& labels, int label) {
  for (const Group& group : labels.groups) {
    if (std::ranges::count(group.labels, label) > 0) {
      return fmt::format("the {} '{}'", labels.kind, group.name);
    }
  }
  return fmt::format("the part that is in no {}", labels.kind);
}

std::vector<Components> lay_out(const Coefficient& coefficient, const Labels& labels, int dimension,
                                const std::vector<int>& allowed_sizes) {
  for (const Coefficient::Part& part : coefficient.parts) {
    if (std::ranges::count(allowed_sizes, std::ssize(part.components)) > 0) continue;
    throw InputError("{} has {} component(s), where a mesh of {} dimension(s) takes {}",
                     coefficient.origin, part.components.size(), dimension,
                     fmt::join(allowed_sizes, " or "));
  }
  return coefficient.by_label(labels, dimension);
}

std::vector<Components> lay_out_everywhere(const Coefficient& coefficient, const Mesh& mesh,
                                           const std::vector<int>& allowed_sizes) {
  const Labels& regions = mesh.tags().regions;
  auto result = lay_out(coefficient, regions, mesh.dimension(), allowed_sizes);
  for (int label = 0; label < regions.count; ++label) {
    if (!result[label].empty()) continue;
    throw InputError("{} has no value for {}; add one, or begin with a value for all the rest",
                     coefficient.origin, name_label(regions, label));
  }
  return result;
}

[[noreturn]] void refuse(const std::string& origin, const char* demand, bool constant,
                         const Point& x) {
  if (constant) throw InputError("{} must be {}", origin, demand);
  throw InputError("{} must be {}, and is not at ({:g}, {:g}, {:g})", origin, demand, x[0], x[1],
                   x[2]);
}

Varying<double> scalar(const Components& components) {
  if (components.empty()) return {0};
  return Varying<double>::of(all_constant(components), components[0]);
}

Varying<double> positive(const Expression& value, const std::string& origin, bool or_zero) {
  return Varying<double>::of(value.is_constant(), [=](const Point& x) {
    const double result = value(x);
    if (result > 0 || (or_zero && result == 0)) return result;
    refuse(origin, or_zero ? "zero or positive" : "positive", value.is_constant(), x);
  });
}

Varying<Eigen::Matrix3d> tensor(const Components& components, const Varying<double>& factor,
                                int dimension, const std::string& origin) {
  const bool constant = all_constant(components);
  return Varying<Eigen::Matrix3d>::of(constant && !factor.formula, [=](const Point& x) {
    Eigen::Matrix3d k = Eigen::Matrix3d::Identity();
    if (components.size() == 1) {
      k.diagonal().head(dimension).setConstant(components[0](x));
    } else {
      auto next = components.begin();
      for (int i = 0; i < dimension; ++i) {
        const int end = std::ssize(components) == dimension ? i + 1 : dimension;
        for (int j = i; j < end; ++j) k(i, j) = k(j, i) = (*next++)(x);
      }
    }
    if (!(k(0, 0) > 0 && k.topLeftCorner<2, 2>().determinant() > 0 && k.determinant() > 0)) {
      refuse(origin, components.size() == 1 ? "positive" : "positive definite", constant, x);
    }
    k.diagonal().tail(3 - dimension).setZero();
    return Eigen::Matrix3d(factor(x) * k);
  });
}

Varying<Point> vector(const Components& components, const Varying<double>& factor) {
  return Varying<Point>::of(all_constant(components) && !factor.formula, [=](const Point& x) {
    Point v = Point::Zero();
    for (Index i = 0; i < std::ssize(components); ++i) v[i] = components[i](x);
    return Point(factor(x) * v);
  });
}

// For each facet label, which of the conditions holds there, if any.
std::vector<const Coefficient*> choose_conditions(const MeshTags& tags,
                                                  const std::vector<const Coefficient*>& kinds) {
  std::vector<const Coefficient*> chosen(tags.boundaries.count, nullptr);
  const Coefficient* on_the_rest = nullptr;
  for (const Coefficient* kind : kinds) {
    const auto claim = [&](const Coefficient*& holder, const std::string& place) {
      if (holder != nullptr && holder != kind) {
        throw InputError("{} and {} both apply to {}; name separate boundaries for them",
                         holder->origin, kind->origin, place);
      }
      holder = kind;
    };
    for (const Coefficient::Part& part : kind->parts) {
      if (part.group.empty()) {
        claim(on_the_rest, "the whole outside");
        continue;
      }
      for (const int label : tags.boundaries.of(part.group, kind->origin)) {
        claim(chosen[label], fmt::format("the boundary '{}'", part.group));
      }
    }
  }
  for (int label = 0; label < tags.boundaries.count; ++label) {
    if (chosen[label] == nullptr && tags.exterior[label] != 0) chosen[label] = on_the_rest;
  }
  return chosen;
}

}  // namespace

Materials lay_out_materials(const Mesh& mesh, const HeatPhysics& physics) {
  const int d = mesh.dimension();
  const Labels& regions = mesh.tags().regions;
  const bool direct = physics.conductivity.given();
  const Coefficient& conduction = direct ? physics.conductivity : physics.diffusivity;
  const auto k = lay_out_everywhere(conduction, mesh,
                                    d == 1 ? std::vector{1} : std::vector{1, d, d * (d + 1) / 2});
  const auto c = lay_out_everywhere(physics.capacity, mesh, {1});
  const auto v = lay_out(physics.velocity, regions, d, {d});
  const auto source = lay_out(physics.source, regions, d, {1});

  Materials materials;
  bool flows = false;
  for (int label = 0; label < regions.count; ++label) {
    const Varying<double> capacity = positive(c[label][0], physics.capacity.origin, false);
    materials.capacity.push_back(capacity);
    materials.conductivity.push_back(
        tensor(k[label], direct ? Varying<double>{1} : capacity, d, conduction.origin));
    materials.transport.push_back(vector(v[label], capacity));
    materials.source.push_back(scalar(source[label]));
    for (const Expression& component : v[label]) flows = flows || !is_zero(scalar({component}));
  }
  if (!flows) materials.transport.clear();
  return materials;
}

Walls lay_out_walls(const Mesh& mesh, const HeatPhysics& physics) {
  const MeshTags& tags = mesh.tags();
  const auto on_walls = [&](const Coefficient& coefficient) {
    return lay_out(coefficient, tags.boundaries, mesh.dimension(), {1});
  };
  Coefficient insulated;
  insulated.origin = "-insulated";
  for (const std::string& name : physics.insulated) insulated.parts.push_back({name, {0.0}});
  const auto chosen =
      choose_conditions(tags, {&physics.dirichlet, &physics.flux, &physics.robin, &insulated});
  const auto dirichlet = on_walls(physics.dirichlet);
  const auto flux = on_walls(physics.flux);
  const auto robin = on_walls(physics.robin);
  const auto ambient = on_walls(physics.ambient);
  if (physics.ambient.given() && !physics.robin.given()) {
    throw InputError("{} has no effect without a transfer coefficient; give -robin too",
                     physics.ambient.origin);
  }

  const int count = tags.boundaries.count;
  Walls walls{std::vector<Components>(count), Scalars(count, {0}), Scalars(count, {0})};
  for (int label = 0; label < count; ++label) {
    if (chosen[label] == nullptr && tags.exterior[label] != 0) walls.dirichlet[label] = {0.0};
    if (chosen[label] == &physics.dirichlet) walls.dirichlet[label] = dirichlet[label];
    if (chosen[label] == &physics.flux) walls.inflow[label] = scalar(flux[label]);
    if (chosen[label] != &physics.robin) continue;
    if (physics.ambient.given() && ambient[label].empty()) {
      throw InputError("{} has no value for {}, where {} applies", physics.ambient.origin,
                       name_label(tags.boundaries, label), physics.robin.origin);
    }
    const Varying<double> h = positive(robin[label][0], physics.robin.origin, true);
    const Varying<double> outside = scalar(ambient[label]);
    walls.transfer[label] = h;
    walls.inflow[label] = Varying<double>::of(!h.formula && !outside.formula,
                                              [=](const Point& x) { return h(x) * outside(x); });
  }
  return walls;
}

}  // namespace backcast
