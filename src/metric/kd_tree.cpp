#include <cofacet/metric/kd_tree.hpp>

#include <algorithm>
#include <numeric>
#include <ranges>

#include <cofacet/core/random.hpp>
#include <cofacet/core/threads.hpp>

#include "metric/norm.hpp"

namespace cofacet {

using kernels::kPanel;

namespace {

constexpr std::size_t kSampledRows = 2 * kPanel;

/// As std::nth_element on `keys`, moving `rows` along. It partitions without branching on the keys,
/// which is several times faster where they are in no order.
void select(std::span<double> keys, std::span<Index> rows, Index rank) {
  Index begin = 0;
  Index end = std::ssize(keys);
  const auto partition = [&](Index from, const auto& goes_left) {
    Index left = from;
    for (Index i = from; i < end; ++i) {
      const bool moves = goes_left(keys[i]);
      std::swap(keys[i], keys[left]);
      std::swap(rows[i], rows[left]);
      left += moves;
    }
    return left;
  };
  // Pivots are drawn at random, so that no order of the keys is slow.
  for (Random random(keys.size()); begin < rank && rank < end;) {
    const auto draw = [&] { return keys[begin + random.below(end - begin)]; };
    const std::array drawn = {draw(), draw(), draw()};
    const auto [low, high] = std::minmax(drawn[0], drawn[1]);
    const double pivot = std::clamp(drawn[2], low, high);
    const Index less = partition(begin, [&](double key) { return key < pivot; });
    if (less == begin) {
      begin = partition(begin, [&](double key) { return key <= pivot; });
    } else {
      (rank < less ? end : begin) = less;
    }
  }
}

}  // namespace

KdTree::KdTree(const PointCloud& points, Monitor& monitor)
    : boxes_(ceil_div(points.size(), kPanel) * 4 * points.dimension()),
      rows_(split_all(points, monitor)),
      cloud_(points.select(rows_)),
      panels_(cloud_) {}

std::vector<Index> KdTree::split_all(const PointCloud& points, Monitor& monitor) {
  std::vector<Index> order(points.size());
  std::iota(order.begin(), order.end(), Index{0});
  Buffer<double> keys(order.size());
  // Level by level until the nodes fit in the cache, and then each to its leaves.
  const Index cached_leaves = 1 + 256 / points.dimension();
  std::vector<Node> level = {{0, ceil_div(points.size(), kPanel)}};
  std::vector<Node> above;
  // Of nodes that are listed before their children.
  const auto join_boxes = [&, d = points.dimension()](std::span<const Node> nodes) {
    for (const Node node : std::views::reverse(nodes)) {
      if (node.is_leaf()) continue;
      const auto [left, right] = children(node);
      const auto box_of = [&](Node one) { return &boxes_[number(one) * 2 * d]; };
      for (Index k = 0; k < d; ++k) {
        box_of(node)[k] = std::min(box_of(left)[k], box_of(right)[k]);
        box_of(node)[d + k] = std::max(box_of(left)[d + k], box_of(right)[d + k]);
      }
    }
  };
  while (level[0].end_leaf - level[0].first_leaf > cached_leaves + 1) {
    parallel_ranges(std::ssize(level), 1, monitor,
                    [&](Index i, Index /*end*/) { split(points, level[i], order, keys); });
    std::vector<Node> next;
    for (const Node node : level) std::ranges::copy(children(node), std::back_inserter(next));
    above.insert(above.end(), level.begin(), level.end());
    level = std::move(next);
  }
  parallel_ranges(std::ssize(level), 1, monitor, [&](Index i, Index /*end*/) {
    std::vector<Node> nodes = {level[i]};
    for (std::size_t next = 0; next < nodes.size(); ++next) {
      const Node node = nodes[next];
      split(points, node, order, keys);
      if (!node.is_leaf()) std::ranges::copy(children(node), std::back_inserter(nodes));
    }
    join_boxes(nodes);
  });
  join_boxes(above);
  return order;
}

/// Finds the box of a leaf. Any other node's rows are parted across the longest side of a sample's.
void KdTree::split(const PointCloud& points, Node node, std::span<Index> order,
                   std::span<double> keys) {
  const Index d = points.dimension();
  const Index begin = node.first_leaf * kPanel;
  const auto rows = order.subspan(begin, std::min(points.size(), node.end_leaf * kPanel) - begin);
  const double* coordinates = points.coordinates(0);
  double* low = &boxes_[number(node) * 2 * d];
  double* high = low + d;
  // Four coordinates at a time stay in registers. The last may be taken more than once.
  for (Index k = 0; k < d; k += 4) {
    std::array<Index, 4> axes{};
    std::array<double, 4> least{};
    for (Index j = 0; j < 4; ++j) {
      axes[j] = std::min(k + j, d - 1);
      least[j] = coordinates[rows[0] * d + axes[j]];
    }
    std::array<double, 4> most = least;
    for (std::size_t i = 0; i < rows.size(); i += 1 + rows.size() / kSampledRows) {
      const Index row = rows[i];
      for (Index j = 0; j < 4; ++j) {
        least[j] = std::min(least[j], coordinates[row * d + axes[j]]);
        most[j] = std::max(most[j], coordinates[row * d + axes[j]]);
      }
    }
    for (Index j = 0; j < 4; ++j) {
      low[axes[j]] = least[j];
      high[axes[j]] = most[j];
    }
  }
  if (node.is_leaf()) return;
  Index axis = 0;
  for (Index k = 1; k < d; ++k) {
    if (high[k] - low[k] > high[axis] - low[axis]) axis = k;
  }
  const auto along = keys.subspan(begin, rows.size());
  std::ranges::transform(rows, along.begin(),
                         [&](Index row) { return coordinates[row * d + axis]; });
  select(along, rows, children(node)[1].first_leaf * kPanel - begin);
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
