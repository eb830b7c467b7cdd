#include <cofacet/metric/kd_tree.hpp>

#include <algorithm>
#include <numeric>

#include <cofacet/core/threads.hpp>

#include "metric/norm.hpp"

namespace cofacet {

using kernels::kPanel;

KdTree::KdTree(const PointCloud& points, Monitor& monitor)
    : boxes_(ceil_div(points.size(), kPanel) * 4 * points.dimension()),
      rows_(split_all(points, monitor)),
      cloud_(points.select(rows_)),
      panels_(cloud_) {}

std::vector<Index> KdTree::split_all(const PointCloud& points, Monitor& monitor) {
  std::vector<Index> order(points.size());
  std::iota(order.begin(), order.end(), Index{0});
  for (std::vector<Node> level = {{0, ceil_div(points.size(), kPanel)}}; !level.empty();) {
    const Index count = std::ssize(level);
    parallel_ranges(count, ceil_div(count, 64), monitor, [&](Index begin, Index end) {
      for (Index i = begin; i < end; ++i) split(points, level[i], order);
    });
    std::vector<Node> next;
    for (const Node node : level) {
      if (!node.is_leaf()) std::ranges::copy(children(node), std::back_inserter(next));
    }
    level = std::move(next);
  }
  return order;
}

/// Finds the node's box, and parts its rows across the box's longest side.
void KdTree::split(const PointCloud& points, Node node, std::span<Index> order) {
  const Index d = points.dimension();
  const Index begin = node.first_leaf * kPanel;
  const auto rows = order.subspan(begin, std::min(points.size(), node.end_leaf * kPanel) - begin);
  double* low = &boxes_[number(node) * 2 * d];
  double* high = low + d;
  std::copy_n(points.coordinates(rows[0]), d, low);
  std::copy_n(low, d, high);
  for (const Index row : rows) {
    const double* point = points.coordinates(row);
    for (Index k = 0; k < d; ++k) {
      low[k] = std::min(low[k], point[k]);
      high[k] = std::max(high[k], point[k]);
    }
  }
  if (node.is_leaf()) return;
  Index axis = 0;
  for (Index k = 1; k < d; ++k) {
    if (high[k] - low[k] > high[axis] - low[axis]) axis = k;
  }
  Buffer<std::pair<double, Index>> along(rows.size());
  std::ranges::transform(rows, along.begin(),
                         [&](Index row) { return std::pair(points.coordinates(row)[axis], row); });
  std::ranges::nth_element(along, along.begin() + (children(node)[1].first_leaf * kPanel - begin),
                           {}, &std::pair<double, Index>::first);
  std::ranges::transform(along, rows.begin(), &std::pair<double, Index>::second);
}

// Rounding never reverses an inequality, so this bounds the distances as they are computed.
double KdTree::gap_to(const double* low, const double* high, Node node) const {
  const Index d = cloud_.dimension();
  const double* b = box(node);
  return detail::reduced_distance(
      cloud_, [&](Index k) { return std::max(std::max(low[k] - b[d + k], b[k] - high[k]), 0.0); });
}

void KdTree::between_leaves(Index from, Index to, double* out) const {
  panels_.reduced(cloud_.coordinates(from * kPanel), leaf_size(from), to, to + 1, out, kPanel);
}

}  // namespace cofacet
