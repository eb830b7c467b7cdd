#include <cofacet/complex/mesh_files.hpp>

#include <algorithm>
#include <fstream>
#include <system_error>

#include <cofacet/complex/parts.hpp>
#include <cofacet/core/errors.hpp>
#include <cofacet/metric/duplicates.hpp>

#include "mesh_files/solids.hpp"

namespace cofacet {
namespace {

std::array<std::span<Index>, 3> point_numbers(Mesh& mesh) {
  return {mesh.polygons.corners, mesh.solids.corners, mesh.inner_nodes};
}

void check_numbers(Mesh& mesh) {
  const Index count = mesh.points.rows();
  for (const std::span<Index> numbers : point_numbers(mesh)) {
    const auto bad = std::ranges::find_if(numbers, [&](Index i) { return i < 0 || i >= count; });
    if (bad != numbers.end()) {
      reject("mesh: an element uses point ", *bad, ", but the points are 0 to ", count - 1, ".");
    }
  }
}

void weld(Mesh& mesh, Monitor& monitor) {
  const Duplicates duplicates = find_duplicates(PointCloud(mesh.points.view()), monitor);
  std::vector<Vertex> renamed(mesh.points.rows());
  for (Vertex vertex = 0; vertex < duplicates.distinct.size(); ++vertex) {
    for (Index row = duplicates.distinct[vertex]; row >= 0; row = duplicates.next[row]) {
      renamed[row] = vertex;
    }
  }
  for (const std::span<Index> numbers : point_numbers(mesh)) {
    for (Index& number : numbers) number = renamed[number];
  }
  mesh.points = take_rows(mesh.points.view(), duplicates.distinct);
}

Complex without_inner_nodes(const Complex& complex, const Mesh& mesh) {
  std::vector<bool> is_inner(mesh.points.rows());
  for (const Index node : mesh.inner_nodes) is_inner[node] = true;
  for (const Elements* elements : {&mesh.polygons, &mesh.solids}) {
    for (const Index corner : elements->corners) is_inner[corner] = false;
  }
  std::vector<Vertex> vertices;
  for (Vertex vertex = 0; vertex < is_inner.size(); ++vertex) {
    if (!is_inner[vertex]) vertices.push_back(vertex);
  }
  return induced_subcomplex(complex, vertices);
}

Mesh read_mesh(const std::filesystem::path& path, const ProgressCallback& progress) {
  const std::string name = path.string();
  std::string extension = path.extension().string();
  for (char& c : extension) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  if (extension != ".obj" && extension != ".off") {
    reject("read_complex: path must end in .obj or .off, got '", name,
           "'. Python reads other formats.");
  }
  Buffer<char> bytes(std::filesystem::file_size(path));
  if (!std::ifstream(path, std::ios::binary).read(bytes.data(), std::ssize(bytes))) {
    throw std::system_error(std::make_error_code(std::errc::io_error), name);
  }
  return (extension == ".obj" ? parse_obj : parse_off)({bytes.data(), bytes.size()}, name,
                                                       progress);
}

}  // namespace

Complex to_complex(Mesh mesh, const MeshOptions& options) {
  Monitor monitor(options.progress);
  static_cast<void>(mesh.polygons.lists());  // This checks their starts.
  check_numbers(mesh);
  if (options.weld) weld(mesh, monitor);
  detail::collapse_repeats(mesh.polygons);
  const ComplexOptions settings = {
      .points = mesh.points.view(), .max_dim = options.max_dim, .progress = options.progress};
  const Complex complex = mesh.solids.size() == 0
                              ? Complex::from_polygons(mesh.polygons.lists(), settings)
                              : detail::solid_complex(mesh.polygons, mesh.solids, settings);
  return mesh.inner_nodes.empty() ? complex : without_inner_nodes(complex, mesh);
}

Complex read_complex(const std::filesystem::path& path, const MeshOptions& options) {
  return to_complex(read_mesh(path, options.progress), options);
}

}  // namespace cofacet
