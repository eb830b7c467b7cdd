#pragma once

#include <cofacet/kernels/dense_blocks.hpp>

#include "linalg/cholesky/assembly_tree.hpp"

namespace cofacet::detail {

/// The numbers of a Cholesky factor, with a supernode for each node of its tree.
struct Factor {
  Buffer<double> values;
  Buffer<SparseIndex> rows;
  Buffer<kernels::Supernode> nodes;

  [[nodiscard]] std::span<SparseIndex> below(Index node) {
    return std::span(rows).subspan(nodes[node].below - rows.data(), nodes[node].height);
  }
};

/// Eliminates the tree from the leaves up. Each node gathers a dense front from the matrix and from
/// what its children have left, factors its own columns, and leaves the rest to its parent.
[[nodiscard]] Factor eliminate_fronts(const SparseMatrix& matrix, std::span<const double> added,
                                      const AssemblyTree& tree, Monitor& monitor);

}  // namespace cofacet::detail
