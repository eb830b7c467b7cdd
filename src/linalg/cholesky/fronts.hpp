#pragma once

#include <cofacet/core/threads.hpp>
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

/// For work on a factor with so many entries. A small one is done before a thread would wake.
[[nodiscard]] inline int workers_for(Index entries) { return entries < 100000 ? 1 : get_threads(); }

/// Eliminates the tree from the leaves up. Each node gathers a dense front from the matrix and from
/// what its children have left, factors its own columns, and leaves the rest to its parent.
[[nodiscard]] Factor eliminate_fronts(const SparseMatrix& matrix, std::span<const double> added,
                                      const AssemblyTree& tree, Monitor& monitor);

}  // namespace cofacet::detail
