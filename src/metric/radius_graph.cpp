#include <cofacet/metric/radius_graph.hpp>

#include <algorithm>
#include <array>
#include <bit>
#include <limits>
#include <vector>

#include <cofacet/core/threads.hpp>
#include <cofacet/metric/kd_tree.hpp>

namespace cofacet {
namespace {

using kernels::kPanel;
using Parts = std::vector<Buffer<WeightedEdge>>;

/// Fills one part from each range of `grain` items. `find(item, edges)` appends to `edges`.
template <class Find>
Parts collect(Index count, Index grain, Monitor& monitor, const Find& find) {
  Parts parts(ceil_div(count, grain));
  const int workers = get_threads();
  Parts found(workers);
  std::atomic<Index> total = 0;
  monitor.begin("finding neighbours", count);
  parallel_for(std::ssize(parts), workers, monitor, [&](Index part, int worker) {
    auto edges = std::move(found[worker]);
    edges.clear();
    for (Index item = part * grain; item < std::min(count, (part + 1) * grain); ++item) {
      find(item, edges);
      monitor.advance(1);
    }
    parts[part] = edges;
    // Parts are too small to be checked singly, so ask now and then whether the graph still fits.
    const Index before = total.fetch_add(std::ssize(edges));
    const Index after = before + std::ssize(edges);
    if (before >> 22 != after >> 22) require_memory(24.0 * static_cast<double>(after), "the graph");
    found[worker] = std::move(edges);
  });
  return parts;
}

/// Puts `names` in the order of the tree, in which near points lie together.
Parts edges_within(const PointCloud& cloud, double radius, Buffer<Vertex>& names,
                   Monitor& monitor) {
  const KdTree tree(cloud, monitor);
  const double bound = cloud.reduce(radius);
  const Buffer<Vertex> by_row = names;
  std::ranges::transform(tree.rows(), names.begin(), [&](Index row) { return by_row[row]; });
  return collect(tree.leaf_count(), 4, monitor, [&](Index leaf, Buffer<WeightedEdge>& edges) {
    std::array<double, kPanel * kPanel> block;
    std::array<std::uint32_t, kPanel> near;
    const Index rows = tree.leaf_size(leaf);
    tree.search(leaf, [&](KdTree::Node node, double gap) {
      if (gap > bound || node.end_leaf <= leaf) return false;
      if (!node.is_leaf()) return true;
      tree.between_leaves(leaf, node.first_leaf, block.data());
      kernels::active().mask_at_most(block.data(), rows, bound, near.data());
      for (Index i = 0; i < rows; ++i) {
        if (node.first_leaf == leaf) near[i] &= ~std::uint32_t{1} << i;
        for (std::uint32_t bits = near[i]; bits != 0; bits &= bits - 1) {
          const int j = std::countr_zero(bits);
          edges.push_back({names[leaf * kPanel + i], names[node.first_leaf * kPanel + j],
                           cloud.expand(block[i * kPanel + j])});
        }
      }
      return false;
    });
  });
}

Parts edges_within(const DistanceMatrix& matrix, double radius, std::span<const Vertex> names,
                   Monitor& monitor) {
  return collect(matrix.size(), 64, monitor, [&](Index i, Buffer<WeightedEdge>& edges) {
    for (Index j = i + 1; j < matrix.size(); ++j) {
      const double length = matrix.distance(i, j);
      if (length <= radius) edges.push_back({names[i], names[j], length});
    }
  });
}

Parts edges_within(const DistanceGraph& graph, double radius, std::span<const Vertex> names,
                   Monitor& monitor) {
  constexpr Index kRows = 64;
  return collect(
      ceil_div(graph.size(), kRows), 8, monitor, [&](Index group, Buffer<WeightedEdge>& edges) {
        for (Index u = group * kRows; u < std::min(graph.size(), (group + 1) * kRows); ++u) {
          Index entry = graph.first_entry(u);
          for (const Vertex v : graph.neighbours(u)) {
            const double length = graph.length(entry++);
            if (u < v && length <= radius) edges.push_back({names[u], names[v], length});
          }
        }
      });
}

}  // namespace

DistanceGraph radius_graph(const MetricSpace& space, double radius, std::span<const Index> order,
                           Monitor& monitor) {
  Buffer<Vertex> names(order.size());
  for (Vertex name = 0; name < order.size(); ++name) names[order[name]] = name;
  radius = std::min(radius, std::numeric_limits<double>::max());
  const Parts parts = std::visit(
      [&](const auto& form) { return edges_within(form, radius, names, monitor); }, space);
  return DistanceGraph::from_edges(names, parts, monitor);
}

}  // namespace cofacet
