#pragma once

#include <span>
#include <vector>

#include <cofacet/core/progress.hpp>
#include <cofacet/linalg/pca.hpp>

namespace cofacet {

/// Splits a 1-cycle into closed paths that repeat no vertex, longest first. `edges` has shape
/// (s, 2). Each path lists its vertices in order. Where an odd number of edges meet, which takes a
/// field above 2, a path may stay open.
[[nodiscard]] std::vector<std::vector<Index>> closed_paths(std::span<const Index> edges);

/// The plane of the first two of `columns` columns. With one column, the second axis is zero.
[[nodiscard]] Frame column_plane(Index columns);

/// The plane through a cycle that shows it best: for a loop the one in which it encloses most area,
/// and otherwise that of its first two principal components. `simplices` has shape (s, degree + 1)
/// and names rows of `points`. With one or two columns, the plane is that of the columns.
/// @throws std::invalid_argument if there is no simplex, or a vertex is no row or is not finite.
[[nodiscard]] Frame cycle_plane(MatrixView points, std::span<const Index> simplices, Index degree,
                                Monitor& monitor);

}  // namespace cofacet
