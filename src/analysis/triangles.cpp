#include <cofacet/analysis/overview.hpp>

#include <algorithm>

#include "gluing.hpp"

namespace cofacet {
namespace {

bool is_turned(const Complex& complex, Cell face) {
  if (complex.dim() == 2) return complex.is_reversed(face);
  if (complex.dim() > 3) return false;
  const CellLists& solids = complex.cofacets(2);
  return solids[face].size() == 1 &&
         (solids.sign(face, 0) < 0) != complex.is_reversed(solids[face][0]);
}

}  // namespace

Triangles triangulate(const Complex& complex, std::span<const Cell> faces) {
  Triangles triangles;
  triangles.corners.reserve(3 * faces.size());
  triangles.faces.reserve(faces.size());
  const CellLists& sides = complex.facets(2);
  const CellLists& corners = complex.cells(2);
  const CellLists& edges = complex.cells(1);
  for (const Cell face : faces) {
    const Vertex apex = corners[face][0];
    const bool turned = is_turned(complex, face);
    for (Index i = 0; i < std::ssize(sides[face]); ++i) {
      const std::span<const Cell> ends = edges[sides[face][i]];
      if (ends[0] == apex || ends[1] == apex) continue;
      const int first = (sides.sign(face, i) < 0) != turned ? 1 : 0;
      triangles.corners.insert(triangles.corners.end(), {apex, ends[first], ends[1 - first]});
      triangles.faces.push_back(face);
    }
  }
  return triangles;
}

std::vector<Cell> outer_faces(const Complex& complex) {
  const std::vector<Cell> solids = detail::count_cofacets(complex, 2);
  std::vector<Cell> faces;
  for (Cell face = 0; face < solids.size(); ++face) {
    if (solids[face] != 2 || complex.dim() > 3) faces.push_back(face);
  }
  return faces;
}

}  // namespace cofacet
