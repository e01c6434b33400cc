#include "backcast/model/prior.hpp"

#include "backcast/linalg/sparse.hpp"

namespace backcast {

Block Prior::apply(const BlockView& dual) const {
  return root(multiply(metric(), root_transpose(dual)));
}

Vector prior_variance_at(const Prior& prior, const Functionals& functionals) {
  Vector result(functionals.count());
  for (Index first = 0; first < result.size(); first += block_width) {
    const Index count = std::min(block_width, result.size() - first);
    const Block weights = functionals.columns(first, count);
    result.segment(first, count) =
        inner(comm_of(prior.metric()), weights, prior.apply(weights)).diagonal();
  }
  return result;
}

}  // namespace backcast
