#pragma once

// What goes round in a flow on a graph, which is the upper triangle of its matrix of weights.

#include <span>

#include <cofacet/calculus/hodge_rank.hpp>
#include <cofacet/linalg/conjugate_gradient.hpp>

namespace cofacet::detail {

/// Replaces a flow without divergence by its harmonic part in the graph's clique complex.
SolveReport keep_harmonic_part(const SparseMatrix& graph, std::span<double> flow, Monitor& monitor);

/// Fills in the `triangles`, `curls` and `curl_bound` of a result that has its pairs, margins and
/// residuals. Smaller curls than `noise` count as zero.
void find_worst_triangles(const SparseMatrix& graph, Index count, double noise, HodgeRank& result,
                          Monitor& monitor);

}  // namespace cofacet::detail
