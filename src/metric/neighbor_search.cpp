#include <cofacet/metric/neighbor_search.hpp>

#include <algorithm>
#include <array>
#include <bit>
#include <limits>

#include <cofacet/core/sort.hpp>
#include <cofacet/core/threads.hpp>

namespace cofacet {
namespace {

using kernels::kPanel;
constexpr double kLargest = std::numeric_limits<double>::max();
constexpr Index kLongestRun = 16;

/// Calls `found(reduced distance, row)` for the points of a run of leaves that lie within `bound`.
template <class Found>
void scan_leaves(const KdTree& tree, const double* from, KdTree::Node run, double bound,
                 const Found& found) {
  alignas(64) std::array<double, kLongestRun * kPanel> values;
  std::array<std::uint32_t, kLongestRun> near;
  const Index leaves = run.end_leaf - run.first_leaf;
  const Index* rows = &tree.rows()[run.first_leaf * kPanel];
  tree.panels().reduced(from, 1, run.first_leaf, run.end_leaf, values.data(), 0);
  kernels::active().mask_at_most(values.data(), leaves, bound, near.data());
  for (Index leaf = 0; leaf < leaves; ++leaf) {
    for (std::uint32_t bits = near[leaf]; bits != 0; bits &= bits - 1) {
      const Index j = leaf * kPanel + std::countr_zero(bits);
      found(values[j], rows[j]);
    }
  }
}

/// Keeps the `count` nearest, with the farthest of them last.
void keep_nearest(std::vector<Neighbor>& found, Index count) {
  if (std::ssize(found) < count) return;
  std::nth_element(found.begin(), found.begin() + count - 1, found.end());
  found.resize(count);
}

void sort_nearest(std::vector<Neighbor>& found, Index count) {
  keep_nearest(found, count);
  std::sort(found.begin(), found.end());
}

}  // namespace

NeighborSearch::NeighborSearch(MetricSpace space, Monitor& monitor) : space_(std::move(space)) {
  const auto* cloud = std::get_if<PointCloud>(&space_);
  if (cloud == nullptr) return;
  tree_ = std::make_shared<const KdTree>(*cloud, monitor);
  places_.resize(size());
  for (Vertex place = 0; place < places_.size(); ++place) places_[tree_->rows()[place]] = place;
}

NeighborSearch::Ball::Ball(const NeighborSearch& search, double radius)
    : search_(&search),
      bound_(search.tree_ ? search.tree_->cloud().reduce(radius) : std::min(radius, kLargest)) {}

std::span<const Neighbor> NeighborSearch::Ball::around(Index row) {
  if (search_->tree_) return around_point(search_->places_[row]);
  search_->scan(row, bound_, found_);
  return found_;
}

std::span<const Neighbor> NeighborSearch::Ball::around_point(Index place) {
  const KdTree& tree = *search_->tree_;
  if (leaf_ != place / kPanel) {
    leaf_ = place / kPanel;
    runs_.clear();
    tree.search(leaf_, [&](KdTree::Node node, double gap) {
      if (gap <= bound_ && node.is_leaf()) runs_.push_back(node);
      return gap <= bound_;
    });
    found_.resize(std::max(found_.size(), runs_.size() * kPanel));
    std::ranges::sort(runs_, {}, &KdTree::Node::first_leaf);
    auto last = runs_.begin();
    for (const KdTree::Node next : std::span(runs_).subspan(1)) {
      if (next.first_leaf == last->end_leaf && next.end_leaf - last->first_leaf <= kLongestRun) {
        last->end_leaf = next.end_leaf;
      } else {
        *++last = next;
      }
    }
    runs_.erase(last + 1, runs_.end());
  }
  Neighbor* end = found_.data();
  for (const KdTree::Node run : runs_) {
    scan_leaves(tree, tree.cloud().coordinates(place), run, bound_,
                [&](double reduced, Index row) { *end++ = {reduced, row}; });
  }
  const std::span found(found_.data(), end);
  for (Neighbor& neighbor : found) neighbor.distance = tree.cloud().expand(neighbor.distance);
  return found;
}

void NeighborSearch::scan(Index row, double radius, std::vector<Neighbor>& found) const {
  found.clear();
  if (const auto* graph = std::get_if<DistanceGraph>(&space_)) {
    found.push_back({0, row});
    Index entry = graph->first_entry(row);
    for (const Vertex other : graph->neighbours(row)) {
      const double length = graph->length(entry++);
      if (length <= radius) found.push_back({length, other});
    }
    return;
  }
  const auto& matrix = std::get<DistanceMatrix>(space_);
  Buffer<double> lengths(matrix.size());
  matrix.read_row(row, lengths.data());
  for (Index other = 0; other < matrix.size(); ++other) {
    if (lengths[other] <= radius) found.push_back({lengths[other], other});
  }
}

void NeighborSearch::for_each_ball(std::span<const Index> rows, double radius, int workers,
                                   Monitor& monitor, const Visit& visit) const {
  // In the tree's order, the rows of one leaf share one walk.
  const Index count = std::ssize(rows);
  Buffer<std::uint64_t> order(count);
  for (Index i = 0; i < count; ++i) {
    order[i] = make_word(tree_ ? places_[rows[i]] : low_half(rows[i]), low_half(i));
  }
  Buffer<std::uint64_t> scratch;
  sort_words(order, scratch, monitor);
  struct alignas(64) OwnLine {
    Ball ball;
  };
  std::vector<OwnLine> own(workers, {Ball(*this, radius)});
  const Index grain = count < Index{16} * kPanel * workers ? 8 : kPanel;
  parallel_for(ceil_div(count, grain), workers, monitor, [&](Index task, int worker) {
    const Index end = std::min(count, (task + 1) * grain);
    for (Index at = task * grain; at < end; ++at) {
      const Index i = low_half(order[at]);
      visit(i, own[worker].ball.around(rows[i]), worker);
    }
    monitor.advance(end - task * grain);
  });
}

std::vector<Neighbor> NeighborSearch::nearest_to(const double* coordinates, Index count) const {
  std::vector<Neighbor> found;
  found.reserve(2 * count + kPanel);
  double bound = std::numeric_limits<double>::infinity();
  tree_->search_box(coordinates, coordinates, [&](KdTree::Node node, double gap) {
    if (gap > bound || !node.is_leaf()) return gap <= bound;
    scan_leaves(*tree_, coordinates, node, bound,
                [&](double reduced, Index row) { found.push_back({reduced, row}); });
    if (std::ssize(found) >= 2 * count) {
      keep_nearest(found, count);
      bound = found.back().distance;
    }
    return false;
  });
  sort_nearest(found, count);
  for (Neighbor& neighbor : found) neighbor.distance = tree_->cloud().expand(neighbor.distance);
  return found;
}

std::vector<Neighbor> NeighborSearch::nearest(Index row, Index count) const {
  if (tree_) return nearest_to(tree_->cloud().coordinates(places_[row]), count);
  std::vector<Neighbor> found;
  scan(row, kLargest, found);
  sort_nearest(found, count);
  return found;
}

std::vector<Neighbor> NeighborSearch::nearest(const PointCloud& others, Index row,
                                              Index count) const {
  const auto& cloud = std::get<PointCloud>(space_);
  if (cloud.metric() != Metric::euclidean) return nearest_to(others.coordinates(row), count);
  // Each Euclidean cloud has its own unit of coordinates.
  const auto point = others.points().subspan(row * cloud.dimension(), cloud.dimension());
  std::vector<double> coordinates(point.begin(), point.end());
  for (double& value : coordinates) value /= cloud.expand(1);
  return nearest_to(coordinates.data(), count);
}

}  // namespace cofacet
