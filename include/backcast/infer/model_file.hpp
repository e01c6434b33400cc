#pragma once

#include <filesystem>

#include "backcast/infer/reduced_model.hpp"
#include "backcast/storage/hdf5.hpp"

// model.h5, whose layout docs/model-file.md describes. Everything here is collective.
namespace backcast {

constexpr int model_format_version = 1;

void write_model(Hdf5Writer& file, const ReducedModel& model);

/// A damaged file, or one of a later format, is an InputError. Without nodes, only the probes can
/// be had, and nothing of the mesh's size is read.
ReducedModel read_model(MPI_Comm comm, const std::filesystem::path& path, bool with_nodes = true);

}  // namespace backcast
