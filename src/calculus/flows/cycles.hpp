#pragma once

// What goes round in a flow on a graph, which is the upper triangle of its matrix of weights.

#include <span>

#include <cofacet/calculus/hodge_rank.hpp>
#include <cofacet/linalg/conjugate_gradient.hpp>

namespace cofacet::detail {

/// The harmonic part, in the graph's clique complex, of a flow without divergence. `harmonic` stays
/// empty if the graph is seen to have no hole.
SolveReport find_harmonic_part(const SparseMatrix& graph, std::span<const double> flow,
                               Buffer<double>& harmonic, Monitor& monitor);

/// Fills in the `triangles`, `curls` and `curl_bound` of a result that has its pairs and
/// residuals. Here the graph's values are the margins. Smaller curls than `noise` count as zero.
void find_worst_triangles(const SparseMatrix& graph, Index count, double noise, HodgeRank& result,
                          Monitor& monitor);

}  // namespace cofacet::detail
