#pragma once

// The bytes that are free. Nothing here communicates.
namespace backcast {

/// By the system, its control groups, and -memory less what the run holds on the node already.
/// What malloc keeps of that for reuse counts as free.
double free_on_node(double held = 0, double reusable = 0);

/// By this process's resource limits.
double free_in_process();

/// The bytes that this process holds.
double resident_bytes();

}  // namespace backcast
