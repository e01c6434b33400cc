#include "backcast/model/site_file.hpp"
#include "harness.hpp"

void backcast::fuzz::parse(std::string_view bytes) {
  const std::filesystem::path path = as_file(bytes, "sites.csv");
  if (bytes.find("value") != std::string_view::npos) {
    const PointValues field = read_field(MPI_COMM_SELF, path);
    require(field.points.allFinite() && field.values.allFinite() && field.values.size() > 0);
    return;
  }
  for (const Site& site : read_sites(MPI_COMM_SELF, path).sites) {
    require(!site.name.empty() && site.radius >= 0 && site.position.size() <= 3);
    require(!site.position.empty() || !site.region.empty());
  }
}
