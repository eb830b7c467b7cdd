#pragma once

#include <array>

#include <cofacet/metric/kd_tree.hpp>

namespace cofacet::detail {

using LeafBlock = std::array<double, kernels::kPanel * kernels::kPanel>;

/// Finds near points for all the points of `leaf` at once, each in a vector lane. It calls
/// `take(block, other)` for the leaf itself and then for others, where `block` has a row of reduced
/// distances for each point of `other`. That returns the distance from which on none matter.
template <class Take>
void search_around_leaf(const KdTree& tree, Index leaf, const Take& take) {
  LeafBlock block;
  const auto compare = [&](Index other) {
    tree.between_leaves(other, leaf, block.data());
    return take(block, other);
  };
  double reach = compare(leaf);
  tree.search(leaf, [&](KdTree::Node node, double gap) {
    if (gap >= reach) return false;
    if (node.is_leaf() && node.first_leaf != leaf) reach = compare(node.first_leaf);
    return true;
  });
}

}  // namespace cofacet::detail
