#pragma once

#include <array>
#include <compare>
#include <vector>

#include <cofacet/forest/forest.hpp>

namespace cofacet::detail {

/// A bar above degree 0, with the oldest leaf below its birth.
struct LeafBar {
  Index leaf;
  int degree;
  double birth;
  double death;
  friend auto operator<=>(const LeafBar&, const LeafBar&) = default;
};

/// One tree in the split model, where each bar is a class of its own. Its leaves are numbered from
/// left to right in a canonical drawing, so equal trees have equal arrays.
struct SplitTree {
  std::vector<double> heights;
  std::vector<double> joins;   ///< The height at which leaf i meets leaf i + 1.
  std::vector<double> deaths;  ///< The height at which each leaf meets its elder.
  std::vector<Index> elders;   ///< The oldest leaf there; -1 for the oldest of all.
  std::vector<LeafBar> bars;   ///< Sorted.
  /// For each leaf, the leaf of the other forest below the same vertex, or -1.
  std::vector<Index> namesakes;
  Index first_leaf = 0;  ///< Namesakes count the leaves of all trees, and this tree's start here.

  [[nodiscard]] Index size() const { return std::ssize(heights); }
  [[nodiscard]] Index oldest() const;
  /// The bars of any degree, in their order.
  [[nodiscard]] std::vector<Bar> diagram(int degree) const;
  [[nodiscard]] bool is_same_as(const SplitTree& other) const {
    return heights == other.heights && joins == other.joins && bars == other.bars;
  }
};

/// The trees of both forests, with their bars up to `max_dim`.
[[nodiscard]] std::array<std::vector<SplitTree>, 2> split_trees(const Forest& f, const Forest& g,
                                                                int max_dim, Monitor& monitor);

/// The longest leaves and bars of a tree.
struct TreeCore {
  SplitTree tree;
  /// Half the length of the longest that was left out. The rest folds onto the core by then: an
  /// interleaving of two cores at no less than their `loss` extends to the whole trees.
  double loss = 0;
};

/// Its loss is infinite if the limits cannot be met.
[[nodiscard]] TreeCore core_of(const SplitTree& tree, Index most_leaves, Index most_bars,
                               Monitor& monitor);

}  // namespace cofacet::detail
