#include <cofacet/forest/forest.hpp>

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include <cofacet/core/errors.hpp>
#include <cofacet/metric/spanning_tree.hpp>

#include "forest/height_order.hpp"
#include "forest/place_diagrams.hpp"
#include "homology/prime_field.hpp"
#include "homology/rips/engine.hpp"

namespace cofacet {
namespace {

using detail::kNever;

std::vector<double> ends_of(std::span<const Bar> bars, double Bar::* end) {
  std::vector<double> ends(bars.size());
  std::ranges::transform(bars, ends.begin(), end);
  return ends;
}

/// The births and deaths of one degree, by the branch on which they happen.
class BranchEvents {
 public:
  BranchEvents(const MergeForest& merges, const BranchBars& placed, Monitor& monitor)
      : bars_(placed.bars), inherited_(merges.node_count(), 0) {
    const Index count = std::ssize(bars_);
    const std::vector<Index> ends =
        branches_at(merges, placed.nodes, ends_of(bars_, &Bar::death), monitor);
    events_ = group_by(merges.node_count(), 2 * count, [&](Index event) {
      return event % 2 == 0 ? placed.nodes[event / 2] : ends[event / 2];
    });
    for (Index node = 0; node < merges.node_count(); ++node) {
      if (merges.parent[node] >= 0) inherited_[merges.parent[node]] += alive(node, kNever);
    }
  }

  /// The number of bars alive at a point.
  [[nodiscard]] Index alive(Index node, double height) const {
    Index count = inherited_[node];
    for (const Cell event : events_[node]) {
      const auto [birth, death] = bars_[event / 2];
      count += event % 2 == 0 ? Index{birth <= height} : -Index{death <= height && death < kNever};
    }
    return count;
  }

 private:
  std::span<const Bar> bars_;
  Buffer<Index> inherited_;  // The bars that each node's children hand up.
  CellLists events_;         // 2 i is the birth of bar i, and 2 i + 1 its death.
};

template <class NodeAt>
std::vector<Index> betti_table(const Forest& forest, const NodeAt& node_at,
                               std::span<const double> heights, Monitor& monitor) {
  const Index width = forest.max_dim() + 1;
  require_memory(8 * static_cast<double>(width) * static_cast<double>(heights.size()),
                 "the table of Betti numbers");
  std::vector<Index> table;
  resize_large(table, heights.size() * width);
  for (Index i = 0; i < std::ssize(heights); ++i) table[i * width] = 1;
  for (Index k = 1; k < width; ++k) {
    if (forest.higher[k - 1].bars.empty()) continue;
    const BranchEvents events(forest.merges, forest.higher[k - 1], monitor);
    for (Index i = 0; i < std::ssize(heights); ++i) {
      if (i % 1024 == 0) monitor.poll();
      table[i * width + k] = events.alive(node_at(i), heights[i]);
    }
  }
  return table;
}

}  // namespace

Forest place_bars(MergeForest merges, std::vector<VertexBars> higher, Monitor& monitor) {
  Forest result{std::move(merges)};
  for (auto& [bars, vertices, significant] : higher) {
    if (vertices.size() != bars.size()) {
      reject("each of the ", bars.size(), " bars needs a vertex, got ", vertices.size(), ".");
    }
    for (Index i = 0; i < std::ssize(bars); ++i) {
      const auto [birth, death] = bars[i];
      const Index vertex = vertices[i];
      if (vertex < 0 || vertex >= result.merges.vertex_count() ||
          !(result.merges.vertex_height[vertex] <= birth && birth < death)) {
        reject("bar [", birth, ", ", death, ") has the vertex ", vertex,
               ". Give each bar a length, and a vertex that has entered by its birth.");
      }
      vertices[i] = result.merges.vertex_node[vertex];
    }
    std::vector<Index> nodes =
        branches_at(result.merges, std::move(vertices), ends_of(bars, &Bar::birth), monitor);
    result.higher.push_back({std::move(bars), std::move(nodes), std::move(significant)});
  }
  return result;
}

Forest place_bars(MergeForest merges, const Persistence& persistence, Monitor& monitor) {
  return detail::place_diagrams(
      std::move(merges), persistence, [](int /*degree*/, auto row) { return row[0]; }, monitor);
}

Forest forest(const Complex& complex, Filtration filtration, const PersistenceOptions& options,
              Monitor& monitor) {
  PersistenceOptions numbered = options;
  numbered.numbered_pairs = true;
  Filtration graph = filtration;
  graph.resize(2);
  const Persistence diagrams = persistence(complex, std::move(filtration), numbered, monitor);
  Buffer<WeightedEdge> edges(complex.size(1));
  for (Index edge = 0; edge < std::ssize(edges); ++edge) {
    edges[edge] = {complex.cells(1)[edge][0], complex.cells(1)[edge][1], graph[1][edge]};
  }
  return detail::place_diagrams(
      merge_forest({graph[0].begin(), graph[0].end()}, edges, monitor), diagrams,
      [&](int degree, auto row) { return complex.cells(degree)[row[0]][0]; }, monitor);
}

Forest forest(const Complex& complex, Filtration filtration, const PersistenceOptions& options) {
  Monitor monitor(options.progress);
  return forest(complex, std::move(filtration), options, monitor);
}

Forest rips_forest(const MetricSpace& space, const RipsOptions& options, Monitor& monitor) {
  detail::check_options(options.max_dim, options.threshold, options.field);
  if (options.landmarks && *options.landmarks < 1) {
    reject("landmarks must be at least 1, got ", *options.landmarks, ".");
  }
  // The diagrams come first, so that work that cannot fit is refused at once.
  Persistence diagrams;
  diagrams.field = static_cast<int>(options.field);
  if (options.max_dim > 0) diagrams = rips(space, options, monitor);
  std::vector<WeightedEdge> tree = spanning_forest(space, monitor);
  tree.erase(std::ranges::upper_bound(tree, options.threshold, {}, &WeightedEdge::length),
             tree.end());
  return place_bars(merge_forest(std::vector<double>(size_of(space)), tree, monitor), diagrams,
                    monitor);
}

Forest rips_forest(const MetricSpace& space, const RipsOptions& options) {
  Monitor monitor(options.progress);
  return rips_forest(space, options, monitor);
}

void check_forest(const Forest& forest) {
  check_merge_forest(forest.merges);
  [[maybe_unused]] const detail::PrimeField checked(forest.field);
  for (const auto& [bars, nodes, significant] : forest.higher) {
    if (nodes.size() != bars.size()) {
      reject("each of the ", bars.size(), " bars needs a node, got ", nodes.size(), ".");
    }
    for (Index i = 0; i < std::ssize(bars); ++i) {
      check_point(forest.merges, nodes[i], bars[i].birth);
      if (!(bars[i].birth < bars[i].death)) reject("bar ", i, " must die after its birth.");
    }
    for (const Index bar : significant) {
      if (bar < 0 || bar >= std::ssize(bars)) reject("there is no bar ", bar, " to stand out.");
    }
  }
}

BranchBars branch_bars(const Forest& forest, int degree, Monitor& monitor) {
  if (degree < 0 || degree > forest.max_dim()) {
    throw std::out_of_range(concat("k must be a degree from 0 to ", forest.max_dim(), ", got ",
                                   degree, ". Raise max_dim to compute higher degrees."));
  }
  if (degree > 0) return forest.higher[degree - 1];
  const std::vector<double>& births = forest.merges.height;
  const std::vector<double> deaths = leaf_deaths(forest.merges);
  BranchBars leaves;
  for (const auto leaf : detail::morse::key_order(
           std::ssize(deaths), [&](Index node) { return !std::isnan(deaths[node]); },
           [&](Index node) { return detail::morse::SortKey(births[node] - deaths[node], 0); },
           monitor)) {
    leaves.bars.push_back({births[leaf], deaths[leaf]});
    leaves.nodes.push_back(static_cast<Index>(leaf));
  }
  return leaves;
}

std::vector<Index> betti_numbers(const Forest& forest, Monitor& monitor) {
  return betti_table(forest, [](Index node) { return node; }, forest.merges.height, monitor);
}

std::vector<Index> betti_numbers(const Forest& forest, std::span<const Index> nodes,
                                 std::span<const double> heights, Monitor& monitor) {
  if (nodes.size() != heights.size()) {
    reject("each of the ", nodes.size(), " nodes needs a height, got ", heights.size(), ".");
  }
  for (Index i = 0; i < std::ssize(nodes); ++i) check_point(forest.merges, nodes[i], heights[i]);
  return betti_table(forest, [&](Index i) { return nodes[i]; }, heights, monitor);
}

Forest simplify(const Forest& forest, double persistence, double bar_persistence) {
  auto [merges, node_map] = simplify(forest.merges, persistence);
  if (!(bar_persistence >= 0)) {
    reject("bar_persistence must be >= 0, got ", bar_persistence,
           ". Pass the length of the longest bar to remove.");
  }
  Forest result{std::move(merges), {}, forest.field, forest.error_bound};
  for (const auto& [bars, nodes, significant] : forest.higher) {
    BranchBars& kept = result.higher.emplace_back();
    for (Index i = 0; i < std::ssize(bars); ++i) {
      const auto [birth, death] = bars[i];
      const Index node = node_map[nodes[i]];
      const double moved = std::max(birth, result.merges.height[node]);
      if (death < kNever && (death - birth <= bar_persistence || death <= moved)) continue;
      if (std::ranges::binary_search(significant, i)) {
        kept.significant.push_back(std::ssize(kept.bars));
      }
      kept.bars.push_back({moved, death});
      kept.nodes.push_back(node);
    }
  }
  return result;
}

}  // namespace cofacet
