#include "backcast/storage/matrix_file.hpp"
#include "harness.hpp"

void backcast::fuzz::parse(std::string_view bytes) {
  const StoredMatrix matrix = read_matrix(as_file(bytes, "matrix"), "A");
  require(matrix.rows() > 0 && matrix.cols() > 0);
}
