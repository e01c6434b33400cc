#pragma once

#include <functional>
#include <memory>

#include "backcast/model/prior.hpp"
#include "model_options.hpp"

namespace backcast {

struct PriorLaw {
  std::unique_ptr<Prior> covariance;
  Vector mean;
  bool compatible = false;  ///< with the dynamics, by construction
};

class PriorOptions {
 public:
  /// `pointwise` refuses a prior whose variance at a point diverges as the mesh is refined.
  PriorOptions(Options& options, bool on_mesh, bool pointwise);

  /// `dense` chooses the methods for small systems. Collective.
  [[nodiscard]] PriorLaw build(const Model& model, bool dense) const;

 private:
  std::function<PriorLaw(const Model&, bool dense)> make_;
  std::optional<StateOption> mean_;
  bool repair_;
};

}  // namespace backcast
