#pragma once

#include <filesystem>

#include "backcast/fem/space.hpp"
#include "backcast/spectral/eigenbasis.hpp"

// An eigenbasis in an HDF5 file, by node, so that any number of ranks can read it. Collective.
namespace backcast {

void save_eigenbasis(const std::filesystem::path& file, const Eigenbasis& basis,
                     const Space& space);

/// Fills a basis that has no modes yet. Throws an InputError if the file is for another mesh, or
/// for other coefficients or boundary conditions.
void load_eigenbasis(const std::filesystem::path& file, Eigenbasis& basis, const Space& space);

}  // namespace backcast
