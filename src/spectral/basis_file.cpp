#include "backcast/spectral/basis_file.hpp"

#include "backcast/storage/hdf5.hpp"

namespace backcast {
namespace {

constexpr const char* content = "backcast eigenbasis 1";
constexpr Index modes_at_a_time = 4 * block_width;

}  // namespace

void save_eigenbasis(const std::filesystem::path& file, const Eigenbasis& basis,
                     const Space& space) {
  Hdf5Writer writer(space.comm(), file);
  writer.text("content", content);
  writer.integer("certified", basis.certified());
  writer.number("next_value", basis.next_value());
  writer.matrix("values", basis.values());
  writer.rows("points", space.nodal_mesh().points);
  for (Index first = 0; first < basis.count(); first += modes_at_a_time) {
    const Share range{first, std::min(modes_at_a_time, basis.count() - first)};
    writer.columns("vectors", space.to_nodes(basis.vectors().middle(first, range.count)), first,
                   basis.count());
  }
  writer.close();
}

void load_eigenbasis(const std::filesystem::path& file, Eigenbasis& basis, const Space& space) {
  const MPI_Comm comm = space.comm();
  const Hdf5Reader reader(comm, file);
  if (!reader.has("content") || reader.text("content") != content) {
    throw InputError("{} holds no eigenbasis; `backcast modes` writes one as modes.h5",
                     file.string());
  }
  const auto refusal = [&](const char* other) {
    return InputError("the modes in {} are for {}; compute them again for this model",
                      file.string(), other);
  };
  const Share nodes = even_share(comm, space.total_nodes());
  const Hdf5Reader::Shape shape = reader.shape("points");
  if (shape.rows != space.total_nodes() || shape.columns != space.dimension() ||
      any_rank(comm, !reader.block("points", nodes).isApprox(space.nodal_mesh().points, 1e-13))) {
    throw refusal("another mesh");
  }
  const Vector values = reader.matrix("values").reshaped();
  for (Index first = 0; first < values.size(); first += modes_at_a_time) {
    const Share range{first, std::min(modes_at_a_time, values.size() - first)};
    if (!basis.adopt({values.segment(first, range.count),
                      space.from_nodes(reader.block("vectors", nodes, range))},
                     reader.number("next_value"), reader.integer("certified") != 0)) {
      throw refusal("other cells, coefficients or boundary conditions");
    }
  }
}

}  // namespace backcast
