#include "backcast/model/matrix_system.hpp"

#include <algorithm>

#include "backcast/model/file_rows.hpp"
#include "backcast/model/structure.hpp"
#include "backcast/storage/matrix_file.hpp"
#include "backcast/storage/text.hpp"

namespace backcast {
namespace {

namespace fs = std::filesystem;

constexpr double rounding = 1e-13;

// One of the system's matrices, on rank 0. It has no rows if the system has none.
struct Part {
  std::string source;
  SparseRows entries;

  [[nodiscard]] bool given() const { return entries.rows() > 0; }

  void require_shape(bool fits, const std::string& wanted) const {
    if (!given() || fits) return;
    throw InputError("{} is {} x {}, but must {}", source, entries.rows(), entries.cols(), wanted);
  }
};

Part read_part(const SystemFiles& files, const fs::path& own, const std::string& letter,
               bool required) {
  fs::path source = own;
  if (own.empty()) {
    const auto names = files.all.empty() ? std::vector<std::string>() : matlab_variables(files.all);
    auto found = std::ranges::find(names, letter);
    // A lone e or b is as likely to be something else, unless the whole system is in lower case.
    if (found == names.end() && std::ranges::count(names, "A") == 0) {
      found = std::ranges::find(names, fold(letter));
    }
    if (found == names.end() && !required) return {};
    if (found == names.end()) {
      throw InputError("{} has no matrix {}{}; give it with -system_{}",
                       files.all.empty() ? "the system" : files.all.string(), letter,
                       names.empty() ? "" : ", only " + listing(names), fold(letter));
    }
    source = files.all.string() + ":" + *found;
  }
  return {fmt::format("{} ({})", letter, source.string()),
          read_matrix(source, letter).sparse().pruned()};
}

// Makes a matrix exactly symmetric if it is so but for rounding, and says whether it was.
bool symmetrise(SparseRows& matrix) {
  const SparseRows skew = matrix - SparseRows(matrix.transpose());
  const Vector scale = Vector(matrix.diagonal()).cwiseAbs().cwiseSqrt();
  for (Index i = 0; i < skew.rows(); ++i) {
    for (SparseRows::InnerIterator entry(skew, i); entry; ++entry) {
      if (std::abs(entry.value()) > rounding * scale[i] * scale[entry.col()]) return false;
    }
  }
  if (!skew.coeffs().isZero(0)) matrix = (matrix + SparseRows(matrix.transpose())) / 2;
  return true;
}

// The same for a matrix on rank 0. Collective.
bool symmetrise(MPI_Comm comm, SparseRows& matrix) {
  bool symmetric = false;
  on_root(comm, [&] { symmetric = symmetrise(matrix); });
  return any_rank(comm, symmetric);
}

}  // namespace

System read_system(MPI_Comm comm, const SystemFiles& files) {
  Part a;
  Part c;
  Part e;
  Part b;
  on_root(comm, [&] {
    a = read_part(files, files.a, "A", true);
    c = read_part(files, files.c, "C", true);
    e = read_part(files, files.e, "E", false);
    b = read_part(files, files.b, "B", false);
    const Index n = a.entries.rows();
    a.require_shape(a.entries.cols() == n, "be square");
    // A file of one vector does not say whether it is a row or a column.
    if (c.entries.cols() == 1 && c.entries.rows() == n && n > 1) {
      c.entries = SparseRows(c.entries.transpose());
    }
    c.require_shape(c.entries.cols() == n,
                    fmt::format("have a column for each of A's {} states", n));
    e.require_shape(e.entries.rows() == n && e.entries.cols() == n,
                    fmt::format("be {0} x {0} like A", n));
    b.require_shape(b.entries.rows() == n, fmt::format("have a row for each of A's {} states", n));
  });
  const FileRows rows(comm, max_over(comm, a.entries.rows()));
  const bool has_e = any_rank(comm, e.given());
  const bool symmetric_e = has_e && symmetrise(comm, e.entries);
  const bool symmetric_a = symmetrise(comm, a.entries);

  System system{.a = make_sparse(comm, rows.scatter(a.entries))};
  const Index mine = owned_rows(system.a).count;
  system.e = has_e ? make_sparse(comm, rows.scatter(e.entries)) : make_identity(comm, mine);
  system.definite_e = !has_e || (symmetric_e && is_positive_definite(system.e));
  if (!system.definite_e && !is_nonsingular(system.e)) {
    broadcast_resizing(comm, e.source);
    throw InputError(
        "{} is singular; eliminate the algebraic constraints, so that every state "
        "has a differential equation",
        e.source);
  }
  system.symmetric = system.definite_e && symmetric_a;
  system.decaying = system.symmetric && is_negative_semidefinite(system.a);
  if (any_rank(comm, b.given())) system.b = make_sparse(comm, rows.scatter(b.entries));
  system.sensors.local = rows.scatter(SparseRows(c.entries.transpose())).transpose();
  system.sensors.offset = Vector::Zero(system.sensors.count());
  for (Index i = 1; i <= system.sensors.count(); ++i) {
    system.sensor_names.push_back(fmt::format("y{}", i));
  }
  system.rest = Vector::Zero(mine);
  return system;
}

}  // namespace backcast
