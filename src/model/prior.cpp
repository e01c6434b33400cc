#include "backcast/model/prior.hpp"

#include "backcast/linalg/sparse.hpp"

namespace backcast {

Block Prior::apply(const BlockView& dual) const {
  return root(multiply(metric(), root_transpose(dual)));
}

}  // namespace backcast
