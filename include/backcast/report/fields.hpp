#pragma once

#include <mpi.h>

#include <filesystem>
#include <span>
#include <string>

#include "backcast/fem/nodal_mesh.hpp"

// Fields on a mesh, for ParaView. Every rank writes its own share, and the result does not depend
// on their number. Collective; a failed write is an error on every rank.
namespace backcast {

struct NodalField {
  std::string name;
  Vector values;  ///< at this rank's even share of the nodes
};

/// One VTK XML file.
void write_vtu(MPI_Comm comm, const std::filesystem::path& file, const NodalMesh& mesh,
               std::span<const NodalField> fields);

/// An XDMF file, and its arrays in an HDF5 file of the same name ending in .h5.
void write_xdmf(MPI_Comm comm, const std::filesystem::path& file, const NodalMesh& mesh,
                std::span<const NodalField> fields);

/// One time of a series, whose file is in the same folder as the series.
struct Frame {
  double time = 0;
  std::filesystem::path file;
};

/// A .pvd file that lists .vtu files, or an .xdmf file that lists .xdmf files.
void write_series(MPI_Comm comm, const std::filesystem::path& file, std::span<const Frame> frames);

}  // namespace backcast
