#pragma once

#include <filesystem>
#include <optional>

#include "backcast/fem/field.hpp"
#include "backcast/fem/sites.hpp"

// Tables of places. Every rank gets all of them. Collective.
namespace backcast {

struct SiteTable {
  std::vector<Site> sites;
  std::vector<std::optional<double>> std;  ///< per site: its noise, if the file gives it

  [[nodiscard]] std::vector<std::string> names() const;
};

/// Sensors, probes or candidates: name,x[,y[,z]], and optionally std, radius and region.
SiteTable read_sites(MPI_Comm comm, const std::filesystem::path& path);

/// A field: x[,y[,z]],value.
PointValues read_field(MPI_Comm comm, const std::filesystem::path& path);

}  // namespace backcast
