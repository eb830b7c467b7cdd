#pragma once

#include <span>
#include <vector>

#include <cofacet/linalg/conjugate_gradient.hpp>

namespace cofacet::detail {

// A graph is the upper triangle of its matrix of weights.

/// The component of each vertex, numbered from the largest; of equal ones, by their first vertices.
[[nodiscard]] std::vector<Index> components_by_size(const SparseMatrix& graph);

/// Solves L x = b for the graph's Laplacian and each channel of row-major b. Both are centred on
/// each component.
SolveReport solve_laplacian(const SparseMatrix& graph, std::span<const Index> components,
                            std::span<double> b, Index channels, std::span<double> x,
                            Monitor& monitor);

/// Replaces `values` by the nearest combination of the rows of `rows`, in the norm of `weights`.
SolveReport project_on_rows(const SparseMatrix& rows, std::span<const double> weights,
                            std::span<double> values, Monitor& monitor);

}  // namespace cofacet::detail
