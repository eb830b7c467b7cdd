#pragma once

#include <limits>
#include <vector>

#include <cofacet/complex/complex.hpp>

namespace cofacet::detail {

struct Closure {
  std::vector<Complex::Degree> degrees;
  Buffer<Cell> first_row;  ///< For each simplex of the top degree, the first row that gave it.
};

/// The work of `Complex::closure`. Calls `refuse_closure` once it has found over `most_cells`.
[[nodiscard]] Closure close_simplices(Index n_vertices, std::vector<Buffer<Vertex>> simplices,
                                      Monitor& monitor,
                                      double most_cells = std::numeric_limits<double>::infinity());

/// The same for triangles alone, on one thread. Quicker while they fit in the cache.
[[nodiscard]] Closure close_triangles(Index n_vertices, const Buffer<Vertex>& triangles);

/// Degree 1, from rows of two rising vertices.
[[nodiscard]] Complex::Degree edge_degree(Buffer<Vertex> rows);

[[noreturn]] void refuse_closure(double cells, Index widest);

}  // namespace cofacet::detail
