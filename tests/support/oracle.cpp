#include "support/oracle.hpp"

namespace backcast::test {
namespace {

Matrix identity(Index size) { return Matrix::Identity(size, size); }

// The readings, unwhitened, that follow from each initial state.
Matrix forward_map(const System& system, const Readings& readings) {
  const Matrix c = outputs(system.sensors);
  Matrix a = generator(system);
  Matrix to_modes = identity(a.rows());
  Matrix from_modes = c;
  if (system.symmetric) {
    const Matrix root = cholesky(to_dense(system.e));
    const SymmetricEigen modes =
        symmetric_eigen(solve(root, solve(root, to_dense(system.a)).transpose()));
    a = modes.values;
    to_modes = product(root, modes.vectors).transpose();
    from_modes = product(c, solve(root.transpose(), modes.vectors));
  }
  Matrix rows(readings.count(), c.cols());
  for (std::size_t i = 0; i < readings.times.size(); ++i) {
    const double t = readings.times[i];
    const Matrix all = system.symmetric
                           ? Matrix(from_modes * Vector((t * a).array().exp()).asDiagonal())
                           : product(c, exponential(t * a));
    for (Index j = readings.starts[i]; j < readings.starts[i + 1]; ++j)
      rows.row(j) = all.row(readings.sensor[j]);
  }
  return product(rows, to_modes);
}

// Applies a function of each time's noise factor to that time's rows.
Matrix by_time(const Readings& readings, const Noise& noise, Matrix rows,
               const std::function<Matrix(const Matrix&, const Matrix&)>& map) {
  for (std::size_t i = 0; i < readings.times.size(); ++i) {
    const Index first = readings.starts[i];
    const Index count = readings.starts[i + 1] - first;
    Matrix covariance(count, count);
    for (Index j = 0; j < count; ++j) {
      for (Index k = 0; k < count; ++k) {
        const int one = readings.sensor[first + j];
        const int other = readings.sensor[first + k];
        covariance(j, k) = noise.std[one] * noise.std[other] *
                           (noise.correlation.size() > 0 ? noise.correlation(one, other)
                            : j == k                     ? 1
                                                         : 0);
      }
    }
    rows.middleRows(first, count) = map(cholesky(covariance), rows.middleRows(first, count));
  }
  return rows;
}

}  // namespace

// Scaling and squaring of the Taylor series.
Matrix exponential(const Matrix& a) {
  const int squarings = std::max(0, static_cast<int>(std::ceil(std::log2(a.norm() + 1))));
  Matrix sum = identity(a.rows());
  for (int order = 18; order > 0; --order) {
    sum = identity(a.rows()) + product(a, sum) * (std::ldexp(1.0, -squarings) / order);
  }
  for (int i = 0; i < squarings; ++i) sum = product(sum, sum);
  return sum;
}

// Roberts' iteration for the matrix sign function.
Matrix lyapunov(const Matrix& a, const Matrix& n) {
  Matrix sign = a;
  Matrix twice = n;
  for (int i = 0; i < 60 && (sign + identity(a.rows())).norm() > 1e-14; ++i) {
    const Matrix inverse = solve(sign, identity(a.rows()));
    const double scale = std::sqrt(inverse.norm() / sign.norm());
    twice = (scale * twice + product_nt(product(inverse, twice), inverse) / scale) / 2;
    sign = (scale * sign + inverse / scale) / 2;
  }
  return twice / 2;
}

Matrix generator(const System& system) { return solve(to_dense(system.e), to_dense(system.a)); }

Matrix outputs(const Functionals& functionals) {
  return gather(world(), functionals.columns(0, functionals.count())).transpose();
}

Matrix covariance_factor(const Prior& prior, Index local_rows) {
  const Index first = offset_of(world(), local_rows);
  const Block unit = identity(sum_over(world(), local_rows)).middleRows(first, local_rows);
  const SymmetricEigen modes = symmetric_eigen(gather(world(), prior.apply(unit)));
  return modes.vectors * modes.values.cwiseMax(0).cwiseSqrt().asDiagonal();
}

Matrix power_factor(const Diffusion& diffusion, double scale, double exponent) {
  const Matrix root = cholesky(to_dense(diffusion.mass));
  const SymmetricEigen modes =
      symmetric_eigen(solve(root, solve(root, to_dense(diffusion.stiffness)).transpose()));
  return solve(root.transpose(), modes.vectors) *
         Vector(scale * modes.values.array().pow(-exponent / 2)).asDiagonal();
}

Oracle::Oracle(const Problem& problem, const Matrix& factor) {
  const Readings& readings = problem.observations.readings();
  const Noise& noise = problem.observations.noise();
  const Vector start = whole(problem.prior_mean);
  const Matrix raw = forward_map(problem.system, readings);
  Vector data = Vector::Zero(readings.count());
  if (problem.observations.has_data()) {
    data = problem.observations.values() - problem.system.at_rest()(readings.sensor) -
           product(raw, start - whole(problem.system.rest));
  }
  const Matrix both = by_time(readings, noise, beside(raw, data), solve);
  forward = both.leftCols(raw.cols());
  const Matrix signal = product(forward, factor);
  tau = singular_values(signal);

  // Least squares for [G L; I] z = [y; 0].
  const Index p = factor.cols();
  const Matrix r =
      triangular_factor(stack(beside(signal, both.rightCols(1)), Matrix::Identity(p, p + 1)));
  const Matrix root = solve(r.topLeftCorner(p, p).transpose(), factor.transpose());
  mean = start + product_tn(root, r.topRightCorner(p, 1));
  covariance = product_tn(root, root);
  std = covariance.diagonal().cwiseSqrt();
}

System make_system(const Matrix& a, const Matrix& c, const Matrix& e) {
  const Matrix mass = e.size() > 0 ? e : identity(a.rows());
  System system{
      .a = to_sparse(a),
      .e = to_sparse(mass),
      .sensors = {my_rows(c.transpose()).transpose().sparseView(), Vector::Zero(c.rows())},
      .rest = Vector::Zero(even_share(world(), a.rows()).count)};
  system.definite_e = mass == mass.transpose() && symmetric_eigen(mass).values[0] > 0;
  system.symmetric = system.definite_e && a == a.transpose();
  system.decaying = system.symmetric && symmetric_eigen(a).values.maxCoeff() <= 0;
  return system;
}

Observations observe(const System& system, const Matrix& factor, Readings plan, Noise noise,
                     std::uint64_t seed) {
  const Vector values =
      product(forward_map(system, plan), product(factor, random_matrix(factor.cols(), 1, seed))) +
      by_time(plan, noise, random_matrix(plan.count(), 1, seed + 1000),
              [](const Matrix& root, const Matrix& rows) { return product(root, rows); }) +
      system.at_rest()(plan.sensor);
  plan.values.assign(values.begin(), values.end());
  return {std::move(plan), std::move(noise)};
}

}  // namespace backcast::test
