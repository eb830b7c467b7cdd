#include "solids.hpp"

#include <algorithm>
#include <array>

#include <cofacet/core/errors.hpp>

namespace cofacet::detail {
namespace {

/// A side of a solid, as positions among its corners. A triangle repeats its last.
using Side = std::array<int, 4>;

/// All turn the same way, seen from outside.
std::span<const Side> sides_of(Index corners, Index solid) {
  static constexpr Side kTetrahedron[] = {{0, 2, 1, 1}, {0, 1, 3, 3}, {1, 2, 3, 3}, {2, 0, 3, 3}};
  static constexpr Side kPyramid[] = {
      {0, 3, 2, 1}, {0, 1, 4, 4}, {1, 2, 4, 4}, {2, 3, 4, 4}, {3, 0, 4, 4}};
  static constexpr Side kWedge[] = {
      {0, 1, 2, 2}, {3, 5, 4, 4}, {0, 3, 4, 1}, {1, 4, 5, 2}, {2, 5, 3, 0}};
  static constexpr Side kHexahedron[] = {{0, 3, 2, 1}, {4, 5, 6, 7}, {0, 1, 5, 4},
                                         {1, 2, 6, 5}, {2, 3, 7, 6}, {3, 0, 4, 7}};
  if (corners == 4) return kTetrahedron;
  if (corners == 5) return kPyramid;
  if (corners == 6) return kWedge;
  if (corners == 8) return kHexahedron;
  reject("mesh: solid ", solid, " has ", corners, " corners, but it needs 4, 5, 6 or 8.");
}

bool all_within(const Elements& elements, Index least, Index most) {
  return std::ranges::adjacent_find(elements.starts, [&](Index start, Index end) {
           return end - start < least || end - start > most;
         }) == elements.starts.end();
}

Complex tetrahedral_complex(Elements simplices, const Elements& solids,
                            const ComplexOptions& options) {
  const VertexLists lists = solids.lists();
  std::vector<Index> distinct;
  for (Index i = 0; i < lists.size(); ++i) {
    distinct.clear();
    for (const Index corner : lists[i]) {
      if (std::ranges::find(distinct, corner) == distinct.end()) distinct.push_back(corner);
    }
    simplices.add(distinct);
  }
  return Complex(simplices.lists(), options);
}

struct Boundary {
  std::vector<Index> starts = {0};
  std::vector<Index> facets = {};
  std::vector<Index> signs = {};

  void add(Index facet, Index sign) {
    facets.push_back(facet);
    signs.push_back(sign);
  }
  void close() { starts.push_back(std::ssize(facets)); }
  [[nodiscard]] std::span<const Index> facets_of(Index cell) const {
    return std::span(facets).subspan(starts[cell], starts[cell + 1] - starts[cell]);
  }
  [[nodiscard]] BoundaryView view() const { return {starts, facets, signs}; }
};

Boundary boundary_of(const CellLists& facets) {
  Boundary boundary;
  for (Index cell = 0; cell < facets.size(); ++cell) {
    for (Index i = 0; i < std::ssize(facets[cell]); ++i) {
      boundary.add(facets[cell][i], facets.sign(cell, i));
    }
    boundary.close();
  }
  return boundary;
}

/// Each solid once, without those that have collapsed to a face or less. `sides` has their sides in
/// turn, among the `faces` 2-cells.
Boundary solid_boundary(VertexLists solids, std::span<const Located> sides, Index faces) {
  Boundary boundary;
  // Solids with the same least facet form a chain, along which a repeated one is found.
  std::vector<Index> latest(faces, -1);
  std::vector<Index> earlier;
  std::vector<Located> own;
  for (Index solid = 0; solid < solids.size(); ++solid) {
    const std::size_t count = sides_of(std::ssize(solids[solid]), solid).size();
    own.assign(sides.begin(), sides.begin() + static_cast<Index>(count));
    sides = sides.subspan(count);
    std::erase_if(own, [](Located side) { return side.cell == kNoCell; });
    if (own.size() < 3) continue;
    std::ranges::sort(own, {}, &Located::cell);
    Index other = latest[own[0].cell];
    while (other >= 0 &&
           !std::ranges::equal(boundary.facets_of(other), own, {}, {}, &Located::cell)) {
      other = earlier[other];
    }
    if (other >= 0) continue;
    earlier.push_back(std::exchange(latest[own[0].cell], std::ssize(earlier)));
    for (const Located side : own) boundary.add(side.cell, side.sign);
    boundary.close();
  }
  return boundary;
}

}  // namespace

void collapse_repeats(Elements& polygons) {
  Buffer<Index>& corners = polygons.corners;
  Index kept = 0;
  for (Index i = 0, read = 0; i < polygons.size(); ++i) {
    const Index first = kept;
    for (; read < polygons.starts[i + 1]; ++read) {
      if (kept == first || corners[kept - 1] != corners[read]) corners[kept++] = corners[read];
    }
    if (kept > first + 1 && corners[kept - 1] == corners[first]) --kept;
    polygons.starts[i + 1] = kept;
  }
  corners.resize(kept);
}

Complex solid_complex(Elements polygons, const Elements& solids, const ComplexOptions& options) {
  if (all_within(polygons, 1, 3) && all_within(solids, 4, 4)) {
    return tetrahedral_complex(std::move(polygons), solids, options);
  }
  const VertexLists lists = solids.lists();
  const Index first_side = polygons.size();
  for (Index solid = 0; solid < lists.size(); ++solid) {
    const std::span<const Index> at = lists[solid];
    for (const auto& [a, b, c, d] : sides_of(std::ssize(at), solid)) {
      polygons.add(std::array{at[a], at[b], at[c], at[d]});
    }
  }
  collapse_repeats(polygons);
  Complex faces = Complex::from_polygons(polygons.lists(), options);
  if (faces.dim() < 2 || options.max_dim.value_or(3) < 3) return faces;

  Elements proper;
  const VertexLists all = polygons.lists();
  for (Index i = first_side; i < all.size(); ++i) {
    if (all[i].size() > 2) proper.add(all[i]);
  }
  const std::vector<Located> found = faces.locate(2, proper.lists());
  std::vector<Located> sides(all.size() - first_side, {kNoCell, 1});
  for (Index i = first_side, next = 0; i < all.size(); ++i) {
    if (all[i].size() > 2) sides[i - first_side] = found[next++];
  }
  const std::array boundaries = {boundary_of(faces.facets(1)), boundary_of(faces.facets(2)),
                                 solid_boundary(lists, sides, faces.size(2))};
  if (boundaries[2].facets.empty()) return faces;
  return Complex::from_boundaries(
      std::array{boundaries[0].view(), boundaries[1].view(), boundaries[2].view()}, options);
}

}  // namespace cofacet::detail
