// Points of a merge forest, its cuts, and its simplification.

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <numeric>

#include <cofacet/core/errors.hpp>
#include <cofacet/forest/merge_forest.hpp>

#include "forest/height_order.hpp"

namespace cofacet {
namespace {

using detail::kNever;

/// The cut in which each vertex belongs to the branch `node_of(vertex)`, unless that is -1.
template <class NodeOf>
ForestCut label_vertices(const MergeForest& forest, const NodeOf& node_of) {
  ForestCut cut;
  resize_large(cut.labels, forest.vertex_count());
  Buffer<Vertex> label(forest.node_count(), kNoVertex);
  for (Index vertex = 0; vertex < forest.vertex_count(); ++vertex) {
    const Index node = forest.vertex_node[vertex] < 0 ? -1 : node_of(vertex);
    if (node >= 0 && label[node] == kNoVertex) {
      label[node] = static_cast<Vertex>(cut.nodes.size());
      cut.nodes.push_back(node);
    }
    cut.labels[vertex] = node < 0 ? -1 : Index{label[node]};
  }
  return cut;
}

/// The oldest leaf below each node.
Buffer<Vertex> oldest_leaves(const MergeForest& forest) {
  Buffer<Vertex> oldest(forest.node_count());
  std::iota(oldest.begin(), oldest.end(), Vertex{0});
  for (Index node = 0; node < forest.node_count(); ++node) {
    const Index parent = forest.parent[node];
    if (parent >= 0) oldest[parent] = std::min(oldest[parent], oldest[node]);
  }
  return oldest;
}

struct Pruning {
  /// For each node, the kept node whose branch takes it in. Kept nodes are their own.
  Buffer<Vertex> keeper;
  /// For each node, the number of its children that hold a kept leaf, up to 2.
  std::vector<std::uint8_t> kept_children;
};

Pruning prune(const MergeForest& forest, double persistence) {
  if (!(persistence >= 0)) {
    reject("persistence must be >= 0, got ", persistence,
           ". Pass the length of the longest branch to remove.");
  }
  const Index nodes = forest.node_count();
  const std::vector<double> deaths = leaf_deaths(forest);
  Pruning pruning{Buffer<Vertex>(nodes, kNoVertex), std::vector<std::uint8_t>(nodes)};
  auto& [keeper, kept_children] = pruning;
  for (Index node = 0; node < nodes; ++node) {
    if (kept_children[node] == 2 || deaths[node] == kNever ||
        deaths[node] - forest.height[node] > persistence) {
      keeper[node] = static_cast<Vertex>(node);
    }
    const Index parent = forest.parent[node];
    if (keeper[node] == kNoVertex || parent < 0) continue;
    keeper[parent] = keeper[node];
    if (kept_children[parent] < 2) ++kept_children[parent];
  }
  for (Index node = nodes; node-- > 0;) {
    if (keeper[node] == kNoVertex) keeper[node] = keeper[forest.parent[node]];
  }
  return pruning;
}

}  // namespace

std::vector<Index> branches_at(const MergeForest& forest, std::vector<Index> nodes,
                               std::span<const double> heights, Monitor& monitor) {
  if (nodes.empty()) return nodes;
  // Going through the heights in rising order, a jump that has once been taken stays short enough.
  Buffer<Vertex> jump(forest.parent.begin(), forest.parent.end());
  const auto climb = [&](Index i) {
    const auto is_below = [&](Vertex node) {
      return node != kNoVertex && forest.height[node] <= heights[i];
    };
    for (Index& node = nodes[i]; is_below(jump[node]); node = jump[node]) {
      if (is_below(jump[jump[node]])) jump[node] = jump[jump[node]];
    }
  };
  const detail::HeightOrder order(std::ssize(nodes), [&](Index i) { return heights[i]; }, monitor);
  for (Index rank = 0; rank < order.size(); ++rank) {
    if (rank % (1 << 14) == 0) monitor.poll();
    climb(order[rank]);
  }
  for (Index i = 0; i < std::ssize(nodes); ++i) {
    if (heights[i] == kNever) climb(i);
  }
  return nodes;
}

void check_point(const MergeForest& forest, Index node, double height) {
  if (node < 0 || node >= forest.node_count()) {
    reject("node must be from 0 to ", forest.node_count() - 1, ", got ", node, ".");
  }
  if (!(forest.height[node] <= height && (forest.parent[node] < 0 || height < forest.top(node)))) {
    reject("height must lie on the branch of node ", node,
           ", from its own height to before its parent's.");
  }
}

std::vector<Index> members(const MergeForest& forest, Index node, double height) {
  check_point(forest, node, height);
  std::vector<bool> below(forest.node_count());
  below[node] = true;
  for (Index other = node; other-- > 0;) {
    below[other] = forest.parent[other] >= 0 && below[forest.parent[other]];
  }
  std::vector<Index> found;
  for (Index vertex = 0; vertex < forest.vertex_count(); ++vertex) {
    const Index branch = forest.vertex_node[vertex];
    if (branch >= 0 && below[branch] && forest.vertex_height[vertex] <= height) {
      found.push_back(vertex);
    }
  }
  return found;
}

ForestCut cut_at_height(const MergeForest& forest, double height) {
  if (std::isnan(height)) reject("height must be a number, got NaN.");
  const Index born = std::ranges::upper_bound(forest.height, height) - forest.height.begin();
  Buffer<Vertex> above(born);
  for (Index node = born; node-- > 0;) {
    const Index parent = forest.parent[node];
    above[node] = parent < 0 || parent >= born ? static_cast<Vertex>(node) : above[parent];
  }
  ForestCut cut = label_vertices(forest, [&](Index vertex) {
    return forest.vertex_height[vertex] <= height ? Index{above[forest.vertex_node[vertex]]} : -1;
  });
  cut.heights.assign(cut.nodes.size(), height);
  return cut;
}

ForestCut cut_by_count(const MergeForest& forest, Index n_clusters) {
  const Index trees = std::ranges::count(forest.parent, -1);
  if (n_clusters < std::max<Index>(trees, 1)) {
    reject("n_clusters must be at least ", std::max<Index>(trees, 1),
           ", the number of components that never join, got ", n_clusters, ".");
  }
  double lowest = -kNever;
  for (const double height : forest.vertex_height) {
    if (height < kNever) lowest = std::max(lowest, height);
  }
  Buffer<Vertex> children(forest.node_count(), 0);
  for (const Index parent : forest.parent) {
    if (parent >= 0) ++children[parent];
  }
  // Above the last vertex there are only merges, so undoing them only adds clusters.
  Index clusters = trees;
  for (Index node = forest.node_count() - 1; node >= 0 && forest.height[node] > lowest; --node) {
    clusters += children[node] - 1;
    if (clusters > n_clusters) lowest = forest.height[node];
  }
  return cut_at_height(forest, lowest);
}

ForestCut cut_by_persistence(const MergeForest& forest, double persistence) {
  const Pruning pruning = prune(forest, persistence);
  // The highest node that each kept leaf takes in holds all the others.
  Buffer<Vertex> highest(forest.node_count());
  for (Vertex node = 0; node < forest.node_count(); ++node) highest[pruning.keeper[node]] = node;
  ForestCut cut = label_vertices(forest, [&](Index vertex) {
    const Vertex keeper = pruning.keeper[forest.vertex_node[vertex]];
    return pruning.kept_children[keeper] == 0 ? Index{highest[keeper]} : -1;
  });
  for (const Index node : cut.nodes) {
    cut.heights.push_back(std::nextafter(forest.top(node), -kNever));
  }
  return cut;
}

std::vector<double> leaf_deaths(const MergeForest& forest) {
  const Buffer<Vertex> oldest = oldest_leaves(forest);
  std::vector<double> deaths(forest.node_count(), std::numeric_limits<double>::quiet_NaN());
  for (Index node = 0; node < forest.node_count(); ++node) deaths[oldest[node]] = forest.top(node);
  return deaths;
}

SimplifiedForest simplify(const MergeForest& forest, double persistence) {
  const Buffer<Vertex> keeper = prune(forest, persistence).keeper;
  SimplifiedForest result;
  auto& [simple, node_map] = result;
  resize_large(node_map, forest.node_count());
  for (Index node = 0; node < forest.node_count(); ++node) {
    if (keeper[node] != node) continue;
    node_map[node] = simple.node_count();
    simple.parent.push_back(-1);
    simple.height.push_back(forest.height[node]);
  }
  for (Index node = 0; node < forest.node_count(); ++node) node_map[node] = node_map[keeper[node]];
  for (Index node = 0; node < forest.node_count(); ++node) {
    const Index parent = forest.parent[node];
    if (parent >= 0 && node_map[parent] != node_map[node]) {
      simple.parent[node_map[node]] = node_map[parent];
    }
  }
  simple.vertex_node = forest.vertex_node;
  simple.vertex_height = forest.vertex_height;
  for (Index vertex = 0; vertex < forest.vertex_count(); ++vertex) {
    Index& node = simple.vertex_node[vertex];
    if (node < 0) continue;
    node = node_map[node];
    simple.vertex_height[vertex] = std::max(simple.vertex_height[vertex], simple.height[node]);
  }
  return result;
}

double persistence_for_leaves(const MergeForest& forest, Index leaves) {
  if (leaves < 1) reject("leaves must be >= 1, got ", leaves, ".");
  std::vector<double> lives = leaf_deaths(forest);
  Index endless = 0;
  Index finite = 0;
  for (Index node = 0; node < forest.node_count(); ++node) {
    endless += lives[node] == kNever;
    if (lives[node] < kNever) lives[finite++] = lives[node] - forest.height[node];
  }
  lives.resize(finite);
  const Index room = std::max<Index>(leaves - endless, 0);
  if (finite <= room) return 0;
  std::ranges::nth_element(lives, lives.begin() + room, std::greater());
  return lives[room];
}

}  // namespace cofacet
