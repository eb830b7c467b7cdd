#include "forest/interleaving/split_tree.hpp"

#include <algorithm>
#include <bit>
#include <functional>
#include <utility>

#include <cofacet/core/polled.hpp>
#include <cofacet/core/random.hpp>

#include "forest/interleaving/tolerance.hpp"

namespace cofacet::detail {
namespace {

std::uint64_t mixed(std::uint64_t hash, double value) {
  return Random(Random(hash).bits() ^ std::bit_cast<std::uint64_t>(value + 0.0)).bits();
}

/// A drawing of a forest in which siblings are sorted by a hash of all that lies below them.
class CanonicalDrawing {
 public:
  CanonicalDrawing(const Forest& forest, int max_dim, Monitor& monitor)
      : forest_(forest),
        max_dim_(std::min(max_dim, forest.max_dim())),
        first_(forest.merges.node_count()),
        oldest_(first_.size(), -1),
        widths_(first_.size()) {
    const std::vector<Index>& parent = forest.merges.parent;
    const std::vector<double>& height = forest.merges.height;
    const Index nodes = forest.merges.node_count();
    std::vector<std::uint64_t> hashes(nodes);
    for (int k = 1; k <= max_dim_; ++k) {
      const BranchBars& placed = forest.higher[k - 1];
      for (std::size_t i = 0; i < placed.bars.size(); ++i) {
        hashes[placed.nodes[i]] += mixed(mixed(k, placed.bars[i].birth), placed.bars[i].death);
      }
    }
    for (Index node = 0; node < nodes; ++node) {
      hashes[node] = mixed(hashes[node], height[node]);
      widths_[node] = std::max<Index>(widths_[node], 1);
      if (parent[node] < 0) continue;
      hashes[parent[node]] += hashes[node];
      widths_[parent[node]] += widths_[node];
    }
    const CellLists children = group_by(
        nodes + 1, nodes, [&](Index node) { return parent[node] < 0 ? nodes : parent[node]; });
    std::vector<Cell> siblings;
    for (Index node = nodes; node >= 0; --node) {
      if (node % (1 << 14) == 0) monitor.poll();
      siblings.assign(children[node].begin(), children[node].end());
      std::ranges::sort(siblings, {}, [&](Cell child) { return std::pair(hashes[child], child); });
      Index next = node == nodes ? 0 : first_[node];
      for (const Cell child : siblings) first_[child] = std::exchange(next, next + widths_[child]);
      if (node == nodes) roots_ = siblings;
    }
    const auto age = [&](Index leaf) { return std::pair(height[leaf], first_[leaf]); };
    for (Index node = 0; node < nodes; ++node) {
      if (oldest_[node] < 0) oldest_[node] = node;
      if (parent[node] < 0) continue;
      Index& above = oldest_[parent[node]];
      if (above < 0 || age(oldest_[node]) < age(above)) above = oldest_[node];
    }
  }

  [[nodiscard]] std::vector<SplitTree> trees(const CanonicalDrawing& other,
                                             Monitor& monitor) const {
    const MergeForest& merges = forest_.merges;
    std::vector<SplitTree> trees(roots_.size());
    std::vector<Index> tree_of(merges.node_count());
    for (std::size_t i = 0; i < roots_.size(); ++i) {
      const Index leaves = widths_[roots_[i]];
      tree_of[roots_[i]] = static_cast<Index>(i);
      trees[i] = {std::vector<double>(leaves),
                  std::vector<double>(leaves - 1),
                  std::vector(leaves, kNever),
                  std::vector<Index>(leaves, -1),
                  {},
                  std::vector<Index>(leaves, -1),
                  first_[roots_[i]]};
    }
    for (Index node = merges.node_count(); node-- > 0;) {
      const Index parent = merges.parent[node];
      if (parent >= 0) tree_of[node] = tree_of[parent];
      SplitTree& tree = trees[tree_of[node]];
      const Index leaf = place(node) - tree.first_leaf;
      if (oldest_[node] == node) tree.heights[leaf] = merges.height[node];
      if (parent < 0) continue;
      if (first_[node] > first_[parent]) {
        tree.joins[first_[node] - tree.first_leaf - 1] = merges.height[parent];
      }
      if (oldest_[node] != oldest_[parent]) {
        tree.deaths[leaf] = merges.height[parent];
        tree.elders[leaf] = place(parent) - tree.first_leaf;
      }
    }
    monitor.poll();
    const std::vector<Index>& their_nodes = other.forest_.merges.vertex_node;
    for (Index vertex = 0; vertex < merges.vertex_count(); ++vertex) {
      if (std::ssize(their_nodes) != merges.vertex_count()) break;
      const Index node = merges.vertex_node[vertex];
      if (node >= 0 && oldest_[node] == node && their_nodes[vertex] >= 0 &&
          merges.vertex_height[vertex] == merges.height[node]) {
        SplitTree& tree = trees[tree_of[node]];
        tree.namesakes[place(node) - tree.first_leaf] = other.place(their_nodes[vertex]);
      }
    }
    for (int k = 1; k <= max_dim_; ++k) {
      const auto& [bars, nodes, significant] = forest_.higher[k - 1];
      for (std::size_t i = 0; i < bars.size(); ++i) {
        SplitTree& tree = trees[tree_of[nodes[i]]];
        tree.bars.push_back({place(nodes[i]) - tree.first_leaf, k, bars[i].birth, bars[i].death});
      }
    }
    Polled less(monitor, std::less<>());
    for (SplitTree& tree : trees) std::sort(tree.bars.begin(), tree.bars.end(), std::ref(less));
    return trees;
  }

 private:
  /// Of the oldest leaf below a node, among all the leaves.
  [[nodiscard]] Index place(Index node) const { return first_[oldest_[node]]; }

  const Forest& forest_;
  int max_dim_;
  std::vector<Index> first_;   // The place of the first leaf below each node.
  std::vector<Index> oldest_;  // The node of the oldest leaf below it.
  std::vector<Index> widths_;  // The number of leaves below it.
  std::vector<Cell> roots_;
};

/// The least value that at most `count` of the values exceed; 0 if there are no more than that.
double threshold_for(std::vector<double> values, Index count) {
  if (std::ssize(values) <= count) return 0;
  std::ranges::nth_element(values, values.begin() + count, std::greater());
  return values[count];
}

}  // namespace

Index SplitTree::oldest() const { return std::ranges::find(elders, -1) - elders.begin(); }

std::vector<Bar> SplitTree::diagram(int degree) const {
  std::vector<Bar> found;
  for (Index leaf = 0; degree == 0 && leaf < size(); ++leaf) {
    found.push_back({heights[leaf], deaths[leaf]});
  }
  for (const LeafBar& bar : bars) {
    if (bar.degree == degree) found.push_back({bar.birth, bar.death});
  }
  return found;
}

std::array<std::vector<SplitTree>, 2> split_trees(const Forest& f, const Forest& g, int max_dim,
                                                  Monitor& monitor) {
  const CanonicalDrawing first(f, max_dim, monitor);
  const CanonicalDrawing second(g, max_dim, monitor);
  return {first.trees(second, monitor), second.trees(first, monitor)};
}

TreeCore core_of(const SplitTree& tree, Index most_leaves, Index most_bars, Monitor& monitor) {
  if (tree.size() <= most_leaves && std::ssize(tree.bars) <= most_bars) return {tree};
  // A leaf stays for the sake of its own life, of a bar on it, or of a younger leaf that stays.
  std::vector<double> worth(tree.size());
  std::ranges::transform(tree.deaths, tree.heights, worth.begin(), rise);
  std::vector<double> lengths;
  for (const LeafBar& bar : tree.bars) {
    lengths.push_back(rise(bar.death, bar.birth));
    worth[bar.leaf] = std::max(worth[bar.leaf], lengths.back());
  }
  const HeightOrder by_age(tree.size(), [&](Index leaf) { return tree.heights[leaf]; }, monitor);
  for (Index rank = tree.size() - 1; rank > 0; --rank) {
    double& elder = worth[tree.elders[by_age[rank]]];
    elder = std::max(elder, worth[by_age[rank]]);
  }
  const double longest_lost =
      std::max(threshold_for(worth, most_leaves), threshold_for(lengths, most_bars));

  TreeCore core{{}, longest_lost / 2};
  SplitTree& kept = core.tree;
  if (longest_lost == kNever) return core;
  std::vector<Index> place(tree.size(), -1);
  double join = -kNever;
  for (Index leaf = 0; leaf < tree.size(); ++leaf) {
    if (leaf > 0) join = std::max(join, tree.joins[leaf - 1]);
    if (worth[leaf] <= longest_lost) continue;
    if (kept.size() > 0) kept.joins.push_back(join);
    join = -kNever;
    place[leaf] = kept.size();
    kept.heights.push_back(tree.heights[leaf]);
    kept.deaths.push_back(tree.deaths[leaf]);
    kept.elders.push_back(tree.elders[leaf]);
  }
  for (Index& elder : kept.elders) elder = elder < 0 ? -1 : place[elder];
  kept.namesakes.assign(kept.size(), -1);
  for (std::size_t i = 0; i < lengths.size(); ++i) {
    if (lengths[i] <= longest_lost) continue;
    kept.bars.push_back(tree.bars[i]);
    kept.bars.back().leaf = place[tree.bars[i].leaf];
  }
  return core;
}

}  // namespace cofacet::detail
