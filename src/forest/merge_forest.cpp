#include <cofacet/forest/merge_forest.hpp>

#include <algorithm>
#include <cmath>
#include <utility>

#include <cofacet/core/errors.hpp>
#include <cofacet/core/sort.hpp>
#include <cofacet/core/union_find.hpp>

#include "forest/height_order.hpp"

namespace cofacet {
namespace {

using detail::HeightOrder;
using detail::kNever;

/// Grows a forest by batches of vertices and edges of one height.
class ForestGrower {
 public:
  ForestGrower(MergeForest& forest, const LoopRecord& loops)
      : forest_(forest),
        loops_(loops),
        sets_(forest.vertex_count()),
        node_(forest.vertex_count()),
        loop_counts_(loops.counts != nullptr ? forest.vertex_count() : 0) {}

  void prefetch(const WeightedEdge& edge) const {
    sets_.prefetch(edge.u);
    sets_.prefetch(edge.v);
    __builtin_prefetch(&node_[edge.u]);
    __builtin_prefetch(&node_[edge.v]);
  }

  void add_vertex(Vertex vertex) {
    node_[vertex] = kChanged;
    changed_.push_back(make_word(vertex, kChanged));
  }

  void add_edge(const WeightedEdge& edge, double height) {
    const auto [elder, younger] = std::minmax({sets_.find(edge.u), sets_.find(edge.v)});
    if (loops_.counts != nullptr) {
      loop_counts_[elder] += elder == younger ? 1 : loop_counts_[younger];
    }
    if (elder == younger) {
      if (loops_.edges != nullptr) loops_.edges->push_back({edge.u, edge.v, height});
      return;
    }
    for (const Vertex set : {elder, younger}) {
      const Vertex node = std::exchange(node_[set], kChanged);
      if (node != kChanged) changed_.push_back(make_word(set, node));
    }
    sets_.join(elder, younger);
  }

  void close_batch(double height, Monitor& monitor) {
    for (auto& word : changed_) word = make_word(sets_.find(high_half(word)), low_half(word));
    if (changed_.size() > 2) {
      sort_words(changed_, scratch_, monitor);
    } else if (changed_.size() == 2) {
      const auto [first, second] = std::minmax({changed_[0], changed_[1]});
      changed_[0] = first;
      changed_[1] = second;
    }
    // Each component is now a run, which starts with the older components that it holds.
    for (auto run = changed_.begin(); run != changed_.end();) {
      const Vertex set = high_half(*run);
      auto end = run;
      while (end != changed_.end() && *end < make_word(set, kChanged)) ++end;
      node_[set] = end - run == 1 ? low_half(*run) : add_node({run, end}, set, height);
      for (run = end; run != changed_.end() && high_half(*run) == set;) ++run;
    }
    changed_.clear();
  }

  [[nodiscard]] Index node_of(Vertex vertex) { return node_[sets_.find(vertex)]; }

 private:
  static constexpr Vertex kChanged = kNoVertex;

  Vertex add_node(std::span<const std::uint64_t> children, Vertex set, double height) {
    const Index node = forest_.node_count();
    for (const auto child : children) forest_.parent[low_half(child)] = node;
    forest_.parent.push_back(-1);
    forest_.height.push_back(height);
    if (loops_.counts != nullptr) loops_.counts->push_back(loop_counts_[set]);
    return static_cast<Vertex>(node);
  }

  MergeForest& forest_;
  LoopRecord loops_;
  UnionFind sets_;
  Buffer<Vertex> node_;  // Of each set, unless this batch has changed it.
  std::vector<Index> loop_counts_;
  Buffer<std::uint64_t> changed_;  // A member and the former node of each changed set.
  Buffer<std::uint64_t> scratch_;
};

/// Returns the largest of the values.
double check_graph(std::span<const double> values, std::span<const WeightedEdge> edges) {
  constexpr Index kMostVertices = (Index{1} << 31) - 1;
  if (std::ssize(values) > kMostVertices) {
    reject("a forest can have ", kMostVertices, " vertices, got ", values.size(), ". Use fewer.");
  }
  double highest = -kNever;
  for (Index i = 0; i < std::ssize(values); ++i) {
    if (std::isnan(values[i])) reject("vertex ", i, " has the value NaN. Give it a number.");
    highest = std::max(highest, values[i]);
  }
  for (const auto& [u, v, length] : edges) {
    if (std::max(u, v) >= values.size()) {
      reject("edges has (", u, ", ", v, "), but there are ", values.size(),
             " vertices. Give a value for each vertex.");
    }
    if (std::isnan(length)) reject("edge (", u, ", ", v, ") has the value NaN. Give it a number.");
  }
  return highest;
}

template <class T>
void reserve_large(std::vector<T>& items, Index count) {
  items.reserve(count);
  detail::prefer_huge_pages(items.data(), count * sizeof(T));
}

}  // namespace

double MergeForest::top(Index node) const {
  return parent[node] < 0 ? kNever : height[parent[node]];
}

MergeForest merge_forest(std::vector<double> vertex_values, std::span<const WeightedEdge> edges,
                         Monitor& monitor, const LoopRecord& loops) {
  constexpr Index kPollPeriod = 1 << 14;
  constexpr Index kAhead = 12;
  const double highest = check_graph(vertex_values, edges);
  if (loops.counts != nullptr) loops.counts->clear();
  if (loops.edges != nullptr) loops.edges->clear();
  MergeForest forest;
  forest.vertex_height = std::move(vertex_values);
  const std::span<const double> values = forest.vertex_height;
  const Index count = std::ssize(values);
  require_memory(56 * static_cast<double>(count), "the forest");
  reserve_large(forest.vertex_node, count);
  forest.vertex_node.assign(count, -1);
  reserve_large(forest.parent, 2 * count);
  reserve_large(forest.height, 2 * count);

  const auto edge_height = [&](Index i) {
    const auto& [u, v, length] = edges[i];
    return length >= highest ? length : std::max({length, values[u], values[v]});
  };
  const HeightOrder vertex_at(count, [&](Index i) { return values[i]; }, monitor);
  const HeightOrder edge_at(std::ssize(edges), edge_height, monitor);
  Index vertex = 0;
  Index edge = 0;
  const auto next_vertex = [&] {
    return vertex < vertex_at.size() ? values[vertex_at[vertex]] : kNever;
  };
  const auto next_edge = [&] {
    return edge < edge_at.size() ? edge_height(edge_at[edge]) : kNever;
  };

  ForestGrower grower(forest, loops);
  while (vertex < vertex_at.size() || edge < edge_at.size()) {
    const double height = std::min(next_vertex(), next_edge());
    const Index first_vertex = vertex;
    for (; next_vertex() == height; ++vertex) {
      if (vertex % kPollPeriod == kPollPeriod - 1) monitor.poll();
      grower.add_vertex(static_cast<Vertex>(vertex_at[vertex]));
    }
    for (; next_edge() == height; ++edge) {
      if (edge % kPollPeriod == kPollPeriod - 1) monitor.poll();
      if (edge + 2 * kAhead < edge_at.size()) {
        __builtin_prefetch(&edges[edge_at[edge + 2 * kAhead]]);
        grower.prefetch(edges[edge_at[edge + kAhead]]);
      }
      grower.add_edge(edges[edge_at[edge]], height);
    }
    grower.close_batch(height, monitor);
    for (Index i = first_vertex; i < vertex; ++i) {
      forest.vertex_node[vertex_at[i]] = grower.node_of(static_cast<Vertex>(vertex_at[i]));
    }
  }
  if (forest.node_count() < count) {
    forest.parent.shrink_to_fit();
    forest.height.shrink_to_fit();
  }
  return forest;
}

void check_merge_forest(const MergeForest& forest) {
  const Index nodes = forest.node_count();
  if (std::ssize(forest.height) != nodes ||
      std::ssize(forest.vertex_height) != forest.vertex_count()) {
    reject("a forest needs one height for each node and one for each vertex.");
  }
  std::vector<int> children(nodes);
  for (Index node = 0; node < nodes; ++node) {
    const Index parent = forest.parent[node];
    const double height = forest.height[node];
    if (parent < -1 || parent >= nodes || !(height < forest.top(node)) ||
        (node > 0 && height < forest.height[node - 1])) {
      reject("node ", node, " has the parent ", parent, " and the height ", height,
             ". Number the nodes by height, with each below its parent.");
    }
    if (parent >= 0) children[parent] = std::min(children[parent] + 1, 2);
  }
  std::vector<bool> started(nodes);
  for (Index vertex = 0; vertex < forest.vertex_count(); ++vertex) {
    const Index node = forest.vertex_node[vertex];
    const double height = forest.vertex_height[vertex];
    if (node == -1 && height == kNever) continue;
    if (node < 0 || node >= nodes ||
        !(forest.height[node] <= height && height < forest.top(node))) {
      reject("vertex ", vertex, " has the height ", height, ", which is not on the branch of node ",
             node, ".");
    }
    if (height == forest.height[node]) started[node] = true;
  }
  for (Index node = 0; node < nodes; ++node) {
    if (children[node] == 1 || (children[node] == 0 && !started[node])) {
      reject("node ", node, " needs two children, or none and a vertex at its height.");
    }
  }
}

}  // namespace cofacet
