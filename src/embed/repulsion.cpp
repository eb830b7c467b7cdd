#include "embed/repulsion.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include <cofacet/core/threads.hpp>

namespace cofacet::detail {
namespace {

using kernels::kMapLeaf;
using kernels::MapCell;
constexpr Index kGroupRows = kMapLeaf * kMapLeaf;

/// t is smooth where points meet, so tiny cells need no opening: this adds to squared distances.
constexpr float kSoftening = 0.1F;

/// The cost of a rebuild for each point, in the terms that `repel_group` counts.
constexpr Index kRebuildWork = 60;
constexpr Index kLongestAge = 50;

struct Placed {
  std::array<float, 3> at;
  Vertex row;
};

/// Moves the `count` lowest along the longest side to the front.
void part(std::span<Placed> points, Index count) {
  std::array<float, 3> low = points[0].at;
  std::array<float, 3> high = low;
  for (const Placed& point : points) {
    for (int k = 0; k < 3; ++k) {
      low[k] = std::min(low[k], point.at[k]);
      high[k] = std::max(high[k], point.at[k]);
    }
  }
  int axis = 0;
  for (int k = 1; k < 3; ++k) {
    if (high[k] - low[k] > high[axis] - low[axis]) axis = k;
  }
  // Quickselect without branches on the data. The library finishes, and takes over from bad pivots.
  for (int round = 0; round < 32 && points.size() > 8; ++round) {
    const float a = points.front().at[axis];
    const float b = points[points.size() / 2].at[axis];
    const float pivot = std::clamp(points.back().at[axis], std::min(a, b), std::max(a, b));
    Index below = 0;
    for (Placed& point : points) {
      const bool lower = point.at[axis] < pivot;
      std::swap(point, points[below]);
      below += lower;
    }
    if (below == count) return;
    if (below == 0) break;
    points = below > count ? points.first(below) : points.subspan(below);
    if (below < count) count -= below;
  }
  std::ranges::nth_element(points, points.begin() + count, {},
                           [&](const Placed& point) { return point.at[axis]; });
}

}  // namespace

MapPoints::MapPoints(MatrixView points, std::span<const double> origin)
    : MapPoints(points.rows(), points.cols()) {
  for (Index i = 0; i < size_; ++i) {
    for (Index k = 0; k < dimension_; ++k) row(i)[k] = static_cast<float>(points(i, k) - origin[k]);
  }
}

void MapPoints::renumber(std::span<const Vertex> order) {
  const MapPoints old = *this;
  for (Index i = 0; i < size_; ++i) std::copy_n(old.row(order[i]), width(), row(i));
}

Repulsion::Repulsion(const MapPoints& points, Monitor& monitor)
    : axes_(points.axes()),
      order_(points.size()),
      leaf_cells_(ceil_div(points.size(), kMapLeaf)),
      leaves_(leaf_cells_.size() * axes_ * kMapLeaf),
      group_boxes_(ceil_div(points.size(), kGroupRows) * 2 * axes_ * kMapLeaf) {
  const auto add_cell = [&](Index first, Index end) {
    const Index count = std::min(points.size(), end * kMapLeaf) - first * kMapLeaf;
    cells_.push_back({.centre = {},
                      .count = static_cast<float>(count),
                      .reach = 0,
                      .child = 0,
                      .first_leaf = static_cast<Vertex>(first),
                      .end_leaf = static_cast<Vertex>(end)});
  };
  add_cell(0, std::ssize(leaf_cells_));
  level_starts_ = {0};
  for (Vertex i = 0; i < cells_.size(); ++i) {
    if (i == level_starts_.back()) level_starts_.push_back(std::ssize(cells_));
    const Index first = cells_[i].first_leaf;
    const Index leaves = cells_[i].end_leaf - first;
    if (leaves == 1) {
      leaf_cells_[first] = i;
      continue;
    }
    const Index unit = leaves > kMapLeaf ? kMapLeaf : 1;  // So that each group is one cell.
    const Index middle = first + ceil_div(leaves, unit) / 2 * unit;
    cells_[i].child = static_cast<Vertex>(cells_.size());
    add_cell(first, middle);
    add_cell(middle, first + leaves);
  }
  boxes_.resize(cells_.size());
  adopt_order();
  rebuild(points, monitor);
}

void Repulsion::adopt_order() { std::iota(order_.begin(), order_.end(), Vertex{0}); }

void Repulsion::rebuild(const MapPoints& points, Monitor& monitor) {
  std::vector<Placed> placed(order_.size());
  std::ranges::transform(order_, placed.begin(), [&](Vertex row) {
    const float* at = points.row(row);
    return Placed{{at[0], at[1], axes_ == 3 ? at[2] : 0}, row};
  });
  for (Index level = 0; level + 1 < std::ssize(level_starts_); ++level) {
    const Index count = level_starts_[level + 1] - level_starts_[level];
    const Index grain = ceil_div(count, std::min<Index>(64, ceil_div(points.size(), 2048)));
    parallel_ranges(count, grain, monitor, [&](Index begin, Index end) {
      for (const MapCell& cell : std::span(&cells_[level_starts_[level] + begin], end - begin)) {
        if (cell.child == 0) continue;
        const Index first = cell.first_leaf * kMapLeaf;
        const Index last = std::min(points.size(), cell.end_leaf * kMapLeaf);
        part(std::span(placed).subspan(first, last - first),
             cells_[cell.child].end_leaf * kMapLeaf - first);
      }
    });
  }
  std::ranges::transform(placed, order_.begin(), &Placed::row);
  least_work_ = std::numeric_limits<Index>::max();
  lost_work_ = age_ = 0;
}

bool Repulsion::is_stale() const {
  return lost_work_ > kRebuildWork * std::ssize(order_) || age_ >= kLongestAge;
}

void Repulsion::refresh_leaf(const MapPoints& points, Index leaf) {
  MapCell& cell = cells_[leaf_cells_[leaf]];
  Box& box = boxes_[leaf_cells_[leaf]];
  const auto count = static_cast<Index>(cell.count);
  const Vertex* rows = &order_[leaf * kMapLeaf];
  float* corners = &group_boxes_[leaf / kMapLeaf * 2 * axes_ * kMapLeaf + leaf % kMapLeaf];
  for (Index k = 0; k < axes_; ++k) {
    float* out = &leaves_[(leaf * axes_ + k) * kMapLeaf];
    const float first = points.row(rows[0])[k];
    float low = first;
    float high = first;
    float sum = 0;
    for (Index i = 0; i < count; ++i) {
      const float x = out[i] = points.row(rows[i])[k];
      low = std::min(low, x);
      high = std::max(high, x);
      sum += x - first;
    }
    std::fill(out + count, out + kMapLeaf, first);
    cell.centre[k] = first + sum / cell.count;
    corners[k * kMapLeaf] = box.low[k] = low;
    corners[(axes_ + k) * kMapLeaf] = box.high[k] = high;
  }
}

void Repulsion::refresh(const MapPoints& points, double angle, Monitor& monitor) {
  parallel_ranges(std::ssize(leaf_cells_), 128, monitor, [&](Index begin, Index end) {
    for (Index leaf = begin; leaf < end; ++leaf) refresh_leaf(points, leaf);
  });
  const auto widening = static_cast<float>(1 / std::max(angle * angle, 1e-30));
  for (Index i = std::ssize(cells_) - 1; i >= 0; --i) {
    MapCell& cell = cells_[i];
    Box& box = boxes_[i];
    float side = 0;
    for (int k = 0; k < axes_; ++k) {
      if (const Vertex a = cell.child; a != 0) {
        const float step = cells_[a + 1].centre[k] - cells_[a].centre[k];
        cell.centre[k] = cells_[a].centre[k] + step * (cells_[a + 1].count / cell.count);
        box.low[k] = std::min(boxes_[a].low[k], boxes_[a + 1].low[k]);
        box.high[k] = std::max(boxes_[a].high[k], boxes_[a + 1].high[k]);
      }
      side = std::max(side, box.high[k] - box.low[k]);
    }
    // A lone point must open its own leaf, where it leaves itself out.
    const float least = cell.count == 1 ? std::numeric_limits<float>::min() : 0;
    cell.reach = std::max(least, side * side * widening - kSoftening);
  }
}

kernels::MapTree Repulsion::tree() const {
  return {cells_.data(), std::ssize(cells_), leaves_.data(), std::ssize(order_), axes_};
}

double Repulsion::repel(const MapPoints& points, double angle, MapPoints& forces,
                        Monitor& monitor) {
  refresh(points, angle, monitor);
  const Index groups = ceil_div(points.size(), kGroupRows);
  const int workers = get_threads();
  scratch_.resize(workers);
  std::vector<double> sums(groups);
  std::vector<Index> works(groups);
  parallel_for(groups, workers, monitor, [&](Index group, int worker) {
    scratch_[worker].resize(6 * (cells_.size() + kernels::kWordBits));
    Index work = 0;
    sums[group] = kernels::active().tsne->repel_group(
        tree(), group, &group_boxes_[group * 2 * axes_ * kMapLeaf], order_.data(),
        scratch_[worker].data(), forces.row(0), &work);
    works[group] = work;
  });
  const Index work = std::accumulate(works.begin(), works.end(), Index{0});
  least_work_ = std::min(least_work_, work);
  lost_work_ += work - least_work_;
  ++age_;
  return std::accumulate(sums.begin(), sums.end(), 0.0);
}

double divergence(const Affinities& p, const MapPoints& points, double z, Monitor& monitor) {
  std::vector<double> energies(ceil_div(p.size(), kGroupRows));
  parallel_ranges(p.size(), kGroupRows, monitor, [&](Index begin, Index end) {
    energies[begin / kGroupRows] = kernels::active().tsne->attraction_energy(
        p.view(), points.row(0), points.axes(), begin, end);
  });
  return std::accumulate(energies.begin(), energies.end(), 0.0) + std::log(z) - p.entropy;
}

}  // namespace cofacet::detail
