#pragma once

#include "backcast/linalg/checkpoint.hpp"
#include "run.hpp"

namespace backcast {

/// The checkpoint in the run's output folder, for a value of -checkpoint; null for never.
/// Collective.
std::unique_ptr<Checkpoint> open_checkpoint(Run& run, std::string_view command,
                                            std::string_view when);

/// Tells in the summary and the notes what the checkpoint has done.
void describe_checkpoint(Run& run, const Checkpoint::Tally& tally);

}  // namespace backcast
