#include <fmt/format.h>

#include "backcast/petsc/error.hpp"
#include "backcast/report/fields.hpp"
#include "backcast/report/page.hpp"
#include "backcast/storage/file.hpp"
#include "backcast/storage/hdf5.hpp"

namespace backcast {
namespace {

// XDMF orders the nodes of a cell as VTK does.
const char* topology_type(const Element& element) {
  constexpr std::array<std::array<const char*, 5>, 2> by_degree_and_shape = {
      {{"Polyline", "Triangle", "Quadrilateral", "Tetrahedron", "Hexahedron"},
       {"Edge_3", "Triangle_6", "Quadrilateral_9", "Tetrahedron_10", "Hexahedron_27"}}};
  return by_degree_and_shape[element.degree - 1][static_cast<int>(element.shape)];
}

std::string xdmf_document(const std::string& grid) {
  return fmt::format(R"(<?xml version="1.0"?>
<Xdmf Version="3.0" xmlns:xi="http://www.w3.org/2001/XInclude">
<Domain>
{}</Domain>
</Xdmf>
)",
                     grid);
}

std::string xdmf_series(std::span<const Frame> frames) {
  std::string grids;
  for (const Frame& frame : frames) {
    grids += fmt::format(R"xml(<Grid GridType="Uniform">
<Time Value="{}"/>
<xi:include href="{}" xpointer="xpointer(/Xdmf/Domain/Grid/*)"/>
</Grid>
)xml",
                         frame.time, escape_html(frame.file.filename().string()));
  }
  return xdmf_document(fmt::format(
      "<Grid GridType=\"Collection\" CollectionType=\"Temporal\">\n{}</Grid>\n", grids));
}

std::string pvd_series(std::span<const Frame> frames) {
  std::string sets;
  for (const Frame& frame : frames) {
    sets += fmt::format("<DataSet timestep=\"{}\" file=\"{}\"/>\n", frame.time,
                        escape_html(frame.file.filename().string()));
  }
  return fmt::format(R"(<?xml version="1.0"?>
<VTKFile type="Collection" version="1.0">
<Collection>
{}</Collection>
</VTKFile>
)",
                     sets);
}

}  // namespace

void write_xdmf(MPI_Comm comm, const std::filesystem::path& file, const NodalMesh& mesh,
                std::span<const NodalField> fields) {
  const std::filesystem::path arrays = std::filesystem::path(file).replace_extension(".h5");
  const int size = mesh.element.size();
  const std::int64_t nodes = sum_over(comm, mesh.points.rows());
  const std::int64_t cells = sum_over(comm, std::ssize(mesh.cells) / size);
  const auto item = [&](const std::string& name, const char* type, std::int64_t rows, int columns) {
    return fmt::format(
        R"(<DataItem Format="HDF" DataType="{}" Precision="8" Dimensions="{} {}">{}:/{}</DataItem>)",
        type, rows, columns, escape_html(arrays.filename().string()), escape_html(name));
  };

  Hdf5Writer writer(comm, arrays);
  writer.rows("mesh/points", mesh.points_in_space());
  writer.rows<std::int64_t>("mesh/cells", mesh.cells, size);
  std::string grid =
      fmt::format(R"(<Grid GridType="Uniform">
<Topology TopologyType="{}" NumberOfElements="{}" NodesPerElement="{}">{}</Topology>
<Geometry GeometryType="XYZ">{}</Geometry>
)",
                  topology_type(mesh.element), cells, size, item("mesh/cells", "Int", cells, size),
                  item("mesh/points", "Float", nodes, 3));
  for (const auto& [name, values] : fields) {
    writer.rows<double>("fields/" + name, {values.data(), values.data() + values.size()}, 1);
    grid += fmt::format(
        "<Attribute Name=\"{}\" AttributeType=\"Scalar\" Center=\"Node\">{}</Attribute>\n",
        escape_html(name), item("fields/" + name, "Float", nodes, 1));
  }
  writer.close();
  on_root(comm, [&] { write_file(file, xdmf_document(grid + "</Grid>\n")); });
}

void write_series(MPI_Comm comm, const std::filesystem::path& file, std::span<const Frame> frames) {
  on_root(comm, [&] {
    write_file(file, file.extension() == ".pvd" ? pvd_series(frames) : xdmf_series(frames));
  });
}

}  // namespace backcast
