#include <cofacet/metric/spanning_tree.hpp>

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <limits>
#include <numeric>
#include <tuple>

#include <cofacet/core/threads.hpp>
#include <cofacet/core/union_find.hpp>
#include <cofacet/metric/kd_tree.hpp>

namespace cofacet {
namespace {

using kernels::kPanel;
constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr WeightedEdge kNoEdge = {kNoVertex, kNoVertex, kInfinity};

bool shorter(const WeightedEdge& a, const WeightedEdge& b) {
  return std::tie(a.length, a.u, a.v) < std::tie(b.length, b.u, b.v);
}

/// Boruvka's algorithm: in each round every component takes its shortest edge to another.
/// `search(component, best)` must lower `best[u]`, the shortest edge (u, v) out of u's component,
/// at least for the vertex where that is shortest. An edge that still leads out is kept between
/// rounds.
template <class Search>
std::vector<WeightedEdge> boruvka(Index n, Monitor& monitor, const Search& search) {
  std::vector<WeightedEdge> forest;
  UnionFind sets(n);
  Buffer<Vertex> component(n);
  Buffer<WeightedEdge> best(n, kNoEdge);
  Buffer<WeightedEdge> chosen(n);
  monitor.begin("joining components", n - 1);
  for (Index added = 1; added > 0 && std::ssize(forest) < n - 1; monitor.advance(added)) {
    for (Vertex u = 0; u < n; ++u) component[u] = sets.find(u);
    for (Vertex u = 0; u < n; ++u) {
      if (best[u].v != kNoVertex && component[best[u].v] == component[u]) best[u] = kNoEdge;
    }
    search(component, best);
    std::ranges::fill(chosen, kNoEdge);
    for (Vertex u = 0; u < n; ++u) {
      if (best[u].length < chosen[component[u]].length) chosen[component[u]] = best[u];
    }
    // Ties can close a cycle, but only of equal edges, so any one of them may be left out.
    added = 0;
    for (const WeightedEdge& edge : chosen) {
      if (edge.v == kNoVertex || !sets.join(edge.u, edge.v)) continue;
      forest.push_back(edge);
      ++added;
    }
  }
  return forest;
}

/// One round's search for the nearest point in another component, a leaf at a time.
class ForeignSearch {
 public:
  ForeignSearch(const KdTree& tree, std::span<const Vertex> component, std::span<WeightedEdge> best)
      : tree_(tree),
        component_(component),
        best_(best),
        bound_(component.size(), kInfinity),
        run_end_(tree.leaf_count()) {
    for (std::size_t u = 0; u < component.size(); ++u) {
      bound_[component[u]] = std::min(bound_[component[u]], best[u].length);
    }
    for (Index leaf = tree.leaf_count() - 1; leaf >= 0; --leaf) {
      const auto members = component.subspan(leaf * kPanel, tree.leaf_size(leaf));
      const bool pure = std::ranges::count(members, members[0]) == std::ssize(members);
      const bool joins =
          leaf + 1 < tree.leaf_count() && component[(leaf + 1) * kPanel] == members[0];
      run_end_[leaf] = !pure ? leaf : joins ? run_end_[leaf + 1] : leaf + 1;
    }
  }

  /// Takes one range of leaves. What they find bounds only each other, so that the result does not
  /// depend on how threads interleave.
  void run(Index begin, Index end, Monitor& monitor) {
    WeightedEdge found = kNoEdge;
    for (Index leaf = begin; leaf < end; ++leaf) {
      search_leaf(leaf, found);
      monitor.poll();
    }
  }

 private:
  void search_leaf(Index leaf, WeightedEdge& found) {
    const Index first = leaf * kPanel;
    const Index rows = tree_.leaf_size(leaf);
    // Only an edge shorter than limit[i] can matter. A kept edge is the shortest still.
    std::array<double, kPanel> limit{};
    for (Index i = 0; i < rows; ++i) {
      const Vertex own = component_[first + i];
      if (best_[first + i].v != kNoVertex) continue;
      limit[i] = bound_[own];
      if (found.u != kNoVertex && component_[found.u] == own) {
        limit[i] = std::min(limit[i], found.length);
      }
    }
    double reach = std::ranges::max(limit);
    std::array<double, kPanel * kPanel> block;
    tree_.search(leaf, [&](KdTree::Node node, double gap) {
      const bool all_own = run_end_[leaf] > leaf && run_end_[node.first_leaf] >= node.end_leaf &&
                           component_[node.first_leaf * kPanel] == component_[first];
      if (gap >= reach || all_own) return false;
      if (!node.is_leaf()) return true;
      const Index other = node.first_leaf;
      for (Index i = 0; i < rows; ++i) {
        if (limit[i] <= gap) continue;
        tree_.panels().reduced(tree_.cloud().coordinates(first + i), 1, other, other + 1,
                               block.data(), 0);
        std::uint32_t near = 0;
        kernels::active().mask_at_most(block.data(), 1, limit[i], &near);
        const auto u = static_cast<Vertex>(first + i);
        for (; near != 0; near &= near - 1) {
          const int j = std::countr_zero(near);
          const auto v = static_cast<Vertex>(other * kPanel + j);
          if (block[j] >= limit[i] || component_[v] == component_[u]) continue;
          limit[i] = block[j];
          best_[u] = {u, v, block[j]};
        }
      }
      reach = std::ranges::max(limit);
      return false;
    });
    for (const WeightedEdge& edge : best_.subspan(first, rows)) {
      if (edge.v == kNoVertex) continue;
      if (found.u == kNoVertex || component_[found.u] != component_[edge.u] ||
          edge.length < found.length) {
        found = edge;
      }
    }
  }

  const KdTree& tree_;
  std::span<const Vertex> component_;
  std::span<WeightedEdge> best_;
  Buffer<double> bound_;   // For each component, an edge out of it that is already known.
  Buffer<Index> run_end_;  // The leaves from each up to this one lie in a single component.
};

std::vector<WeightedEdge> forest_of(const PointCloud& cloud, Monitor& monitor) {
  const KdTree tree(cloud, monitor);
  auto forest = boruvka(cloud.size(), monitor, [&](const auto& component, auto& best) {
    ForeignSearch search(tree, component, best);
    parallel_ranges(tree.leaf_count(), 16, monitor,
                    [&](Index begin, Index end) { search.run(begin, end, monitor); });
  });
  for (auto& [u, v, length] : forest) {
    u = static_cast<Vertex>(tree.rows()[u]);
    v = static_cast<Vertex>(tree.rows()[v]);
    length = cloud.expand(length);
  }
  return forest;
}

/// For stored distances: `for_each_edge(u, visit)` calls `visit(v, length)`.
template <class Edges>
std::vector<WeightedEdge> scanned_forest(Index n, Monitor& monitor, const Edges& for_each_edge) {
  return boruvka(n, monitor, [&](const auto& component, auto& best) {
    parallel_ranges(n, 64, monitor, [&](Index begin, Index end) {
      for (auto u = static_cast<Vertex>(begin); u < end; ++u) {
        if (best[u].v != kNoVertex) continue;
        for_each_edge(u, [&](Vertex v, double length) {
          if (length < best[u].length && component[v] != component[u]) best[u] = {u, v, length};
        });
      }
    });
  });
}

std::vector<WeightedEdge> forest_of(const DistanceMatrix& matrix, Monitor& monitor) {
  return scanned_forest(matrix.size(), monitor, [&](Vertex u, const auto& visit) {
    for (Vertex v = 0; v < matrix.size(); ++v) visit(v, matrix.distance(u, v));
  });
}

std::vector<WeightedEdge> forest_of(const DistanceGraph& graph, Monitor& monitor) {
  return scanned_forest(graph.size(), monitor, [&](Vertex u, const auto& visit) {
    Index entry = graph.first_entry(u);
    for (const Vertex v : graph.neighbours(u)) visit(v, graph.length(entry++));
  });
}

}  // namespace

std::vector<WeightedEdge> spanning_forest(const MetricSpace& space, Monitor& monitor) {
  auto forest = std::visit([&](const auto& form) { return forest_of(form, monitor); }, space);
  for (WeightedEdge& edge : forest) {
    if (edge.u > edge.v) std::swap(edge.u, edge.v);
  }
  std::ranges::sort(forest, shorter);
  return forest;
}

}  // namespace cofacet
