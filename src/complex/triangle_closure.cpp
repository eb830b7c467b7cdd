// The faces of triangles by counting sorts alone. Taken in the order of their greater vertices, the
// edges reach each lesser vertex in order, with the copies of an edge one after another.

#include <algorithm>
#include <numeric>

#include "complex/closure.hpp"
#include "complex/given_cells.hpp"

namespace cofacet::detail {
namespace {

/// The rows in the order of their vertex at one position, and where each vertex's rows end.
struct Sorted {
  Buffer<Cell> rows;
  Buffer<Cell> ends;
};

Sorted sort_by_corner(Index n_vertices, Index count, const Vertex* corners) {
  Sorted sorted{Buffer<Cell>(count), Buffer<Cell>(n_vertices + 1, 0)};
  Cell* const next = sorted.ends.data();
  for (Index row = 0; row < count; ++row) ++next[corners[3 * row] + 1];
  std::partial_sum(next, next + n_vertices, next);
  for (Index row = 0; row < count; ++row) sorted.rows[next[corners[3 * row]]++] = row;
  return sorted;
}

/// Writes the number of each side among the edges that leave its lesser vertex. Returns the first
/// edge of each vertex, and then the number of edges.
Buffer<Cell> number_sides(Index n_vertices, const Buffer<Vertex>& triangles, const Sorted& by_last,
                          Cell* sides) {
  struct Fan {
    Vertex latest;
    Cell count;
  };
  const Vertex* const corners = triangles.data();
  const Sorted by_middle = sort_by_corner(n_vertices, std::ssize(by_last.rows), corners + 1);
  Buffer<Fan> fans(n_vertices, Fan{kNoVertex, 0});
  for (Index high = 0, i = 0, j = 0; high < n_vertices; ++high) {
    const auto number = [&](Vertex low) {
      Fan& fan = fans[low];
      const Cell count = fan.count + Cell{fan.latest != high};
      fan = {static_cast<Vertex>(high), count};
      return count - 1;
    };
    for (const Index end = by_middle.ends[high]; i < end; ++i) {
      const Index slot = Index{3} * by_middle.rows[i];
      sides[slot + 2] = number(corners[slot]);
    }
    for (const Index end = by_last.ends[high]; j < end; ++j) {
      const Index slot = Index{3} * by_last.rows[j];
      sides[slot + 1] = number(corners[slot]);
      sides[slot] = number(corners[slot + 1]);
    }
  }
  Buffer<Cell> first(n_vertices + 1);
  Cell total = first[0] = 0;
  for (Index v = 0; v < n_vertices; ++v) first[v + 1] = total += fans[v].count;
  return first;
}

}  // namespace

Closure close_triangles(Index n_vertices, const Buffer<Vertex>& triangles) {
  const Index count = std::ssize(triangles) / 3;
  const Sorted by_last = sort_by_corner(n_vertices, count, triangles.data() + 2);
  Buffer<Cell> sides(triangles.size());
  const Buffer<Cell> first = number_sides(n_vertices, triangles, by_last, sides.data());

  Buffer<Vertex> edges(Index{2} * first.back());
  Buffer<Cell> next(first.back() + 1, 0);  // For the triangles that start with each edge.
  for (Index slot = 0; slot < 3 * count; slot += 3) {
    const auto finish = [&](Index side, Vertex low, Vertex high) {
      const Index edge = sides[slot + side] += first[low];
      edges[2 * edge] = low;
      edges[2 * edge + 1] = high;
      return edge;
    };
    const Vertex a = triangles[slot];
    const Vertex b = triangles[slot + 1];
    const Vertex c = triangles[slot + 2];
    finish(0, b, c);
    finish(1, a, c);
    ++next[finish(2, a, b) + 1];
  }
  std::partial_sum(next.begin(), next.end(), next.begin());
  Buffer<Cell> order(count);
  for (const Cell row : by_last.rows) order[next[sides[Index{3} * row + 2]]++] = row;

  Buffer<Vertex> rows(triangles.size());
  Buffer<Cell> facets(triangles.size());
  Index kept = 0;
  for (Index i = 0, previous = 0; i < count; ++i) {
    const Index slot = Index{3} * order[i];
    const Cell change = (sides[slot] ^ sides[previous]) | (sides[slot + 1] ^ sides[previous + 1]);
    if (i > 0 && change == 0) continue;
    for (int j = 0; j < 3; ++j) {
      rows[3 * kept + j] = triangles[slot + j];
      facets[3 * kept + j] = sides[slot + j];
    }
    order[kept++] = order[i];
    previous = slot;
  }
  rows.resize(3 * kept);
  facets.resize(3 * kept);
  order.resize(kept);
  Closure closure{{}, std::move(order)};
  closure.degrees.push_back(vertex_degree(n_vertices));
  closure.degrees.push_back(edge_degree(std::move(edges)));
  closure.degrees.push_back({{3, std::move(rows)}, {3, std::move(facets)}});
  return closure;
}

}  // namespace cofacet::detail
