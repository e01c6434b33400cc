#include "backcast/propagate/adi.hpp"

#include <cmath>

#include "backcast/linalg/basis.hpp"
#include "backcast/linalg/dense.hpp"
#include "backcast/petsc/ledger.hpp"
#include "backcast/propagate/poles.hpp"

namespace backcast {
namespace {

constexpr int most_steps = 3000;
constexpr Index window = 24;  // recent columns whose Ritz values guide the next pole

// One step in real arithmetic (Benner, Kuerschner and Saak, Numer. Algorithms 62, 2013). It turns
// a residual factor R into columns Z of the solution, and leaves R - gain E Z_1.
struct Step {
  Pole pole;

  [[nodiscard]] Index parts() const { return pole.is_real() ? 1 : 2; }
  [[nodiscard]] double gain() const {
    return std::sqrt(2.0 * static_cast<double>(parts()) * pole.shift.real());
  }

  // [Z_1] or [Z_1, Z_2].
  [[nodiscard]] Block columns(const BlockView& residual, bool transposed = false) const {
    Block z = gain() *
              (transposed ? pole.solver->solve_transpose(residual) : pole.solver->solve(residual));
    if (!pole.is_real()) {
      const double ratio = pole.shift.real() / pole.shift.imag();
      z.leftCols(residual.cols()) += ratio * z.rightCols(residual.cols());
      z.rightCols(residual.cols()) *= std::hypot(1, ratio);
    }
    return z;
  }
};

Eigen::VectorXcd mirrored_ritz_values(const System& system, const Block& states, double floor) {
  const MPI_Comm comm = system.comm();
  Basis basis(comm, states.rows(), [](const BlockView& block) { return Block(block); });
  const Block v = basis.extend(states);
  const Block ev = multiply(system.e, v);
  const Block& test = system.definite_e ? v : ev;
  const Eigen::VectorXcd values =
      eigenvalues(solve(inner(comm, test, ev), inner(comm, test, multiply(system.a, v))));
  return values.unaryExpr([&](std::complex<double> value) {
    return std::complex(std::max(std::abs(value.real()), floor),
                        system.symmetric ? 0 : value.imag());
  });
}

// Runs until the residual factor has fallen by `reduction`, and shows each step with its columns.
void iterate(const System& system, Poles poles, Block residual, double reduction,
             const std::function<void(const Step&, Block)>& visit) {
  const Phase phase("prior");
  const MPI_Comm comm = system.comm();
  const auto norm = [&] { return std::sqrt(sum_over(comm, residual.squaredNorm())); };
  const double initial = norm();
  const auto sketched = [](const Block& block) {
    if (block.cols() <= window) return block;
    return combine(block, Random{}.normal_block({0, block.cols()}, {0, window}));
  };
  Block recent = sketched(residual);
  for (int steps = 0; norm() > reduction * initial || std::isnan(norm()); ++steps) {
    if (!(norm() < 1e10 * initial)) {
      throw InputError(
          "the spin-up prior needs a stable system, and this one is not; choose another "
          "-prior_type");
    }
    if (steps == most_steps) {
      throw ComputeError(
          "the spin-up prior reached a residual of {:.1e} in {} steps; the system is barely "
          "stable, so try -propagator dense",
          norm() / initial, steps);
    }
    progress(fmt::format("spin-up prior: residual {:.1e}", norm() / initial));
    const Step step{poles.next(mirrored_ritz_values(system, recent, 1e-13 * poles.fastest_rate()))};
    Block z = step.columns(residual);
    residual -= step.gain() * multiply(system.e, z.leftCols(residual.cols()));
    const Block latest = sketched(z);
    const Index kept = std::min(recent.cols(), window - latest.cols());
    Block both(recent.rows(), kept + latest.cols());
    both << recent.rightCols(kept), latest;
    recent = std::move(both);
    visit(step, std::move(z));
  }
}

// The same product L L^T with as few columns as it takes.
Block compressed(const Columns& columns) {
  const Block all = columns.middle(0, columns.count());
  Svd factor = svd(triangular_factor(gather(columns.comm(), Block(triangular_factor(all)))));
  Matrix kept = factor.right.leftCols(count_above(factor.values, 1e-15 * factor.values.norm()));
  broadcast(columns.comm(), kept);
  return combine(all, kept);
}

// P = T (N x I) T^T, where T has a block of columns for each part of each step. A white vector
// holds, for each unknown, its entry for every part.
class AdiPrior final : public Prior {
 public:
  AdiPrior(const System& system, Mat n, NoiseSource noise)
      : e_(OwnedMat::share(system.e)), noise_(std::move(noise)) {
    // A random residual holds every mode, so the steps that damp it serve any vector.
    iterate(system, Poles(system, 0.3, most_steps), noise_(Random{}, {0, 2}), 1e-6,
            [&](const Step& step, const Block& /*columns*/) {
              steps_.push_back(step);
              parts_ += step.parts();
            });
    OwnedMat repeated;
    check(MatCreateMAIJ(n, static_cast<PetscInt>(parts_), repeated.out()));
    check(MatConvert(repeated, MATAIJ, MAT_INITIAL_MATRIX, metric_.out()));
  }

  [[nodiscard]] Mat metric() const override { return metric_; }

  [[nodiscard]] Block root(const BlockView& white) const override {
    const Index width = white.cols();
    Block parts = white;
    parts.resize(white.rows() / parts_, parts_ * width);
    Block sum = Block::Zero(parts.rows(), width);
    Index part = parts_;
    for (auto step = steps_.rbegin(); step != steps_.rend(); ++step) {
      part -= step->parts();
      sum += step->columns(parts.middleCols(part * width, width) - step->gain() * multiply(e_, sum))
                 .leftCols(width);
      if (step->parts() == 2)
        sum += step->columns(parts.middleCols((part + 1) * width, width)).rightCols(width);
    }
    return sum;
  }

  [[nodiscard]] Block root_transpose(const BlockView& dual) const override {
    const Index width = dual.cols();
    Block residual = dual;
    Block parts(dual.rows(), parts_ * width);
    Index part = 0;
    for (const Step& step : steps_) {
      parts.middleCols(part * width, step.parts() * width) = step.columns(residual, true);
      residual -= step.gain() * multiply_transpose(e_, parts.middleCols(part * width, width));
      part += step.parts();
    }
    parts.resize(dual.rows() * parts_, width);
    return parts;
  }

  [[nodiscard]] Block white_noise(const Random& random, Share draws) const override {
    const Block all = noise_(random, {draws.first * parts_, draws.count * parts_});
    Block white(all.rows() * parts_, draws.count);
    for (Index i = 0; i < all.rows(); ++i) {
      white.middleRows(i * parts_, parts_) = all.row(i).reshaped(parts_, draws.count);
    }
    return white;
  }

  [[nodiscard]] std::optional<Variance> variance(double /*tolerance*/) const override {
    return std::nullopt;
  }

 private:
  OwnedMat e_;
  NoiseSource noise_;
  std::vector<Step> steps_;
  Index parts_ = 0;
  OwnedMat metric_;
};

}  // namespace

Block adi_factor(const System& system, Block inputs) {
  Columns factor(system.comm(), inputs.rows());
  Index compact = 0;
  iterate(system, Poles(system, 0.7), std::move(inputs), 1e-11, [&](const Step& /*step*/, Block z) {
    factor.append(std::move(z));
    if (factor.count() < 2 * compact + 128) return;
    factor = Columns(system.comm(), compressed(factor));
    compact = factor.count();
  });
  return compressed(factor);
}

std::unique_ptr<Prior> adi_prior(const System& system, Mat n, NoiseSource noise) {
  return std::make_unique<AdiPrior>(system, n, std::move(noise));
}

}  // namespace backcast
