#pragma once

#include "backcast/storage/hdf5.hpp"
#include "run.hpp"

namespace backcast {

/// infer -model, for one log or several, without a sparse matrix.
void infer_from_saved_model(Run& run);

/// Whether the options ask for something that a saved model's bases do not hold.
bool needs_full_model(const Options& options);

/// Stores the options that describe the case, with the files that they name. Collective.
void store_case(Run& run, Hdf5Writer& file);

/// While it lives, the run's options also describe the case stored in its -model. Collective.
class RestoredCase {
 public:
  explicit RestoredCase(Run& run);
  ~RestoredCase();
  RestoredCase(const RestoredCase&) = delete;
  RestoredCase& operator=(const RestoredCase&) = delete;

 private:
  std::string folder_;  // of the stored files, on rank 0
};

}  // namespace backcast
