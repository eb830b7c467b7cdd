#pragma once

#include <filesystem>
#include <optional>
#include <string_view>

#include <cofacet/complex/complex.hpp>

namespace cofacet {

/// Cells of any sizes, each a list of rows of a mesh's points.
struct Elements {
  Buffer<Index> corners;
  Buffer<Index> starts = {0};  ///< Element i runs from `starts[i]` to `starts[i + 1]`.

  [[nodiscard]] Index size() const { return std::ssize(starts) - 1; }
  [[nodiscard]] VertexLists lists() const { return {corners, starts}; }
  void add(std::span<const Index> element) {
    corners.insert(corners.end(), element.begin(), element.end());
    starts.push_back(std::ssize(corners));
  }
};

/// A mesh as its file lists it.
struct Mesh {
  Matrix points;
  /// Faces as cycles. Lists of one or two corners are vertices and edges.
  Elements polygons = {};
  /// Tetrahedra, pyramids, wedges and hexahedra: 4, 5, 6 or 8 corners, in VTK's order.
  Elements solids = {};
  /// Points inside curved elements. They are no vertices, unless they are corners of others.
  std::vector<Index> inner_nodes = {};
};

struct MeshOptions {
  /// Merge points at exactly equal positions, and number the rest in their order.
  bool weld = false;
  /// Keep only the cells up to this dimension.
  std::optional<Index> max_dim = std::nullopt;
  ProgressCallback progress = {};
};

/// Parses the `v`, `f`, `l` and `p` records of a Wavefront OBJ file, on all threads.
/// @throws std::invalid_argument, with `name` and the line, on the first record that is wrong.
[[nodiscard]] Mesh parse_obj(std::string_view text, std::string_view name,
                             const ProgressCallback& progress = {});

/// The same for a text OFF file. Colours, normals and texture coordinates are passed over.
[[nodiscard]] Mesh parse_off(std::string_view text, std::string_view name,
                             const ProgressCallback& progress = {});

/// The complex of a mesh, whose vertices are its points, also unused ones. It is simplicial if all
/// elements are. An element that repeats a corner is the smaller one that it collapses to.
/// @throws std::invalid_argument on a corner that is no point, a solid of another size, or a face
/// that passes through a vertex twice.
[[nodiscard]] Complex to_complex(Mesh mesh, const MeshOptions& options = {});

/// Reads an .obj or .off file.
/// @throws std::invalid_argument on another extension or bad content; std::system_error if the
/// file cannot be read.
[[nodiscard]] Complex read_complex(const std::filesystem::path& path,
                                   const MeshOptions& options = {});

}  // namespace cofacet
