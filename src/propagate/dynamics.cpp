#include "backcast/propagate/dynamics.hpp"

#include <boost/math/quadrature/gauss.hpp>
#include <cmath>
#include <memory>
#include <vector>

#include "backcast/linalg/dense.hpp"
#include "backcast/linalg/row_stream.hpp"
#include "backcast/petsc/error.hpp"

namespace backcast {
namespace {

constexpr double epsilon = std::numeric_limits<double>::epsilon();
constexpr double taylor_reach = 0.25;  // of |a| t

double norm_of(const Matrix& a) {
  return a.size() > 0 ? a.cwiseAbs().colwise().sum().maxCoeff() : 0;
}

// rows (exp(a t) - I) for a short time.
Matrix taylor_change(const Matrix& rows, const Matrix& a, double t) {
  Matrix term = t * product(rows, a);
  Matrix sum = term;
  for (int order = 2; term.norm() > 0.1 * epsilon * sum.norm(); ++order) {
    term = (t / order) * product(term, a);
    sum += term;
  }
  return sum;
}

// exp(2 a t) - I from exp(a t) - I. Leaving the identity out keeps slow modes accurate.
Matrix doubled(const Matrix& change) { return 2 * change + product(change, change); }

// Scaling and squaring in which the squares are kept, so that any time costs a few products.
class Flow {
 public:
  explicit Flow(Dynamics dynamics)
      : dynamics_(std::move(dynamics)),
        unit_(std::exp2(std::floor(std::log2(taylor_reach / norm_of(dynamics_.a))))),
        rows_(dynamics_.c) {}

  Matrix at(double t) {
    if (t < time_) {
      time_ = 0;
      rows_ = dynamics_.c;
    }
    const auto span = static_cast<double>(t - time_);
    const auto matches = [&](double other) { return std::abs(span - other) <= 1e-6 * unit_; };
    // Even spacing earns a matrix of its own.
    repeats_ = matches(last_span_) ? repeats_ + 1 : 0;
    last_span_ = span;
    if (repeats_ == worth_a_matrix && !matches(stride_)) {
      stride_ = span;
      strided_ = advance(Matrix::Identity(rows_.cols(), rows_.cols()), stride_);
    }
    if (matches(stride_)) {
      rows_ = product(rows_, strided_);
      time_ += stride_;
      if (std::abs(span - stride_) <= 2 * epsilon * t) return rows_;
      rows_ += taylor_change(rows_, dynamics_.a, span - stride_);
    } else {
      rows_ = advance(rows_, span);
    }
    time_ = t;
    return rows_;
  }

 private:
  static constexpr Index worth_a_matrix = 12;

  Matrix advance(Matrix rows, double span) {
    rows += taylor_change(rows, dynamics_.a, std::fmod(span, unit_));
    double units = std::floor(span / unit_);
    for (std::size_t bit = 0; units > 0; ++bit) {
      if (bit == changes_.size()) {
        changes_.push_back(bit > 0 ? doubled(changes_.back())
                                   : taylor_change(Matrix::Identity(rows.cols(), rows.cols()),
                                                   dynamics_.a, unit_));
      }
      if (std::fmod(units, 2) == 1) rows += product(rows, changes_[bit]);
      units = std::floor(units / 2);
    }
    return rows;
  }

  Dynamics dynamics_;
  double unit_;
  std::vector<Matrix> changes_;  // exp(a unit 2^j) - I
  long double time_ = 0;         // a sum of many strides
  Matrix rows_;
  double last_span_ = 0;
  double stride_ = NAN;
  Index repeats_ = 0;
  Matrix strided_;
};

// Calls back with each node of a Gauss rule on [from, to] and the root of its weight.
void gauss_nodes(double from, double to, const std::function<void(double, double)>& visit) {
  using Rule = boost::math::quadrature::gauss<double, 10>;
  const double half = (to - from) / 2;
  for (std::size_t i = 0; i < Rule::abscissa().size(); ++i) {
    for (const double side : {-1.0, 1.0}) {
      visit(from + half * (1 + side * Rule::abscissa()[i]), std::sqrt(half * Rule::weights()[i]));
    }
  }
}

// The Gramian is (c^T c) times, entry by entry, the Gram matrix of the exponentials, and that
// has a factor of a few dozen rows.
Matrix diagonal_gramian_factor(const Vector& poles, const Matrix& c, double horizon) {
  const double slowest = poles.maxCoeff();
  const double end = slowest < 0 ? std::min(horizon, -40 / slowest) : horizon;
  RowStream samples(poles.size());
  for (double from = 0, to = std::min(end, 0.5 / poles.cwiseAbs().maxCoeff()); from < end;) {
    gauss_nodes(from, to, [&](double t, double weight) {
      samples.add(weight * (t * poles.transpose()).array().exp());
    });
    from = to;
    to = std::min({end, 1.7 * from, slowest > 0 ? from + 1 / slowest : end});
  }
  const Matrix exponentials = samples.finish();
  const Vector lengths = exponentials.colwise().norm();
  const Svd modes = svd(exponentials * lengths.cwiseInverse().asDiagonal());
  RowStream factor(poles.size());
  for (Index i = 0; i < count_above(modes.values, 4 * epsilon * modes.values[0]); ++i) {
    factor.add(c * (modes.values[i] * modes.right.col(i).cwiseProduct(lengths)).asDiagonal());
  }
  return factor.finish();
}

}  // namespace

Eigen::VectorXcd Dynamics::poles() const {
  if (is_diagonal()) return a.diagonal();
  return eigenvalues(a);
}

double Dynamics::abscissa() const { return a.size() > 0 ? poles().real().maxCoeff() : -INFINITY; }

bool Dynamics::is_stable() const { return abscissa() < -16 * epsilon * norm_of(a); }

Response Response::to(Matrix states) const {
  const Index count = states.cols();
  return {[all = at, states = std::move(states)](double t) { return product(all(t), states); },
          count, 10 * roughness};
}

Response response_of(const Dynamics& dynamics) {
  if (dynamics.is_diagonal()) {
    return {[c = dynamics.c, poles = Vector(dynamics.a.diagonal())](double t) -> Matrix {
              // Far below rounding, a mode is cut to zero before it turns subnormal and slow.
              const Eigen::ArrayXd exponents = t * poles;
              return c * Vector((exponents > -200).select(exponents.exp(), 0)).asDiagonal();
            },
            dynamics.a.cols(), 1e-14};
  }
  return {[flow = std::make_shared<Flow>(dynamics)](double t) { return flow->at(t); },
          dynamics.a.cols(), 1e-12};
}

// Q(2t) = Q(t) + exp(a^T t) Q(t) exp(a t), from a time short enough for one Gauss rule.
Matrix gramian_factor(const Dynamics& dynamics, double horizon) {
  const auto& [a, c] = dynamics;
  if (a.size() == 0 || horizon == 0) return Matrix(0, a.cols());
  if (dynamics.is_diagonal()) return diagonal_gramian_factor(a.diagonal(), c, horizon);

  double span = taylor_reach / norm_of(a);
  if (std::isfinite(horizon)) {
    span = horizon / std::exp2(std::max(0.0, std::ceil(std::log2(horizon / span))));
  }
  RowStream start(a.cols());
  gauss_nodes(0, span,
              [&](double t, double weight) { start.add(weight * (c + taylor_change(c, a, t))); });
  Matrix factor = start.finish();
  const Matrix identity = Matrix::Identity(a.rows(), a.cols());
  for (Matrix change = taylor_change(identity, a, span); span < horizon; span *= 2) {
    const double remaining = (identity + change).norm();
    if (remaining < 1e-9) horizon = span;  // after this last step, its square remains
    if (!std::isfinite(remaining)) throw ComputeError("the state overflows within the record");
    factor = triangular_factor(stack(factor, factor + product(factor, change)));
    change = doubled(change);
  }
  return factor;
}

}  // namespace backcast
