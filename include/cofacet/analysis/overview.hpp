#pragma once

// What it takes to draw a complex.

#include <cstdint>
#include <span>
#include <vector>

#include <cofacet/complex/complex.hpp>

namespace cofacet {

/// Triangles that cover 2-cells.
struct Triangles {
  std::vector<Vertex> corners;  ///< Shape (t, 3).
  std::vector<Cell> faces;      ///< The 2-cell of each.
};

/// Fans over the 2-cells `faces`. They turn as the caller listed the face, or its only solid.
[[nodiscard]] Triangles triangulate(const Complex& complex, std::span<const Cell> faces);

/// The 2-cells that can be seen: in dimension 3, all but those between two solids.
[[nodiscard]] std::vector<Cell> outer_faces(const Complex& complex);

/// The vertices as the sketch of `analyze` sees them, in shape (n, 3): to the right, upwards and
/// towards the viewer. A complex without positions is laid out by its shortest paths.
/// @throws std::invalid_argument if the complex is empty; Cancelled.
[[nodiscard]] Matrix overview(const Complex& complex, std::uint64_t seed, Monitor& monitor);

}  // namespace cofacet
