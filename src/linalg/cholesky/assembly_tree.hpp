#pragma once

#include <vector>

#include "linalg/cholesky/graph.hpp"

namespace cofacet::detail {

/// Neighbouring columns of the factor that are stored and eliminated as one dense block.
struct TreeNode {
  SparseIndex first = 0;
  SparseIndex width = 0;
  SparseIndex height = 0;  ///< The rows below its columns.
  SparseIndex parent = -1;
  SparseIndex last_child = -1;
  SparseIndex previous_sibling = -1;
  SparseIndex group = 0;

  [[nodiscard]] Index entries() const { return Index{width} * (width + 1 + Index{2} * height) / 2; }
};

/// The shape of a Cholesky factor, and its division into tasks.
struct AssemblyTree {
  Buffer<SparseIndex> order;  ///< The row of the matrix for each column of the factor.
  Buffer<SparseIndex> place;  ///< Its inverse.
  Buffer<TreeNode> nodes;     ///< In postorder.
  double flops = 0;

  /// A group is a connected piece of the tree. Its nodes are in postorder, so its root is last.
  Buffer<SparseIndex> members;
  std::vector<Index> group_starts;
  /// A stage is a range of groups that depend only on earlier stages.
  std::vector<Index> stage_starts;

  [[nodiscard]] std::span<const SparseIndex> group(Index i) const {
    return {members.data() + group_starts[i], members.data() + group_starts[i + 1]};
  }
};

/// The tree for this order of elimination, which it rearranges without changing the fill. The
/// groups do not depend on the number of threads. Time is about linear in the size of the graph.
[[nodiscard]] AssemblyTree assembly_tree(Pattern graph, const Buffer<SparseIndex>& order,
                                         Monitor& monitor);

}  // namespace cofacet::detail
