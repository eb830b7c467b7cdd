#include "diagram/bar_tree.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

namespace cofacet::detail {
namespace {

using kernels::kPanel;

struct Box {
  Bar low{kInfinity, kInfinity};
  Bar high{-kInfinity, -kInfinity};
};

Box box_of(std::span<const RowBar> bars) {
  Box box;
  for (const Bar& bar : bars) {
    box.low = {std::min(box.low.birth, bar.birth), std::min(box.low.death, bar.death)};
    box.high = {std::max(box.high.birth, bar.birth), std::max(box.high.death, bar.death)};
  }
  return box;
}

template <class Item>
std::span<Item> run_at(std::span<Item> items, Index first, Index length) {
  return items.subspan(first, std::min(length, std::ssize(items) - first));
}

Buffer<double> boxes_of_runs(std::span<const RowBar> bars, Index length) {
  Buffer<double> boxes(ceil_div(std::ssize(bars), length * kPanel) * 4 * kPanel, 0.0);
  for (Index run = 0; run * length < std::ssize(bars); ++run) {
    const Box box = box_of(run_at(bars, run * length, length));
    double* sides = &boxes[run / kPanel * 4 * kPanel + run % kPanel];
    sides[0] = box.low.birth;
    sides[kPanel] = box.high.birth;
    sides[2 * kPanel] = box.low.death;
    sides[3 * kPanel] = box.high.death;
  }
  return boxes;
}

}  // namespace

void order_by_cells(std::span<RowBar> bars, Index run, Monitor& monitor) {
  for (auto half = static_cast<Index>(std::bit_ceil(bars.size()) / 2); half >= run; half /= 2) {
    monitor.poll();
    for (Index first = 0; first + half < std::ssize(bars); first += 2 * half) {
      const auto cell = run_at(bars, first, 2 * half);
      const auto [low, high] = box_of(cell);
      if (high.birth - low.birth > high.death - low.death) {
        std::ranges::nth_element(cell, cell.begin() + half, {}, [](Bar bar) { return bar.birth; });
      } else {
        std::ranges::nth_element(cell, cell.begin() + half, {}, [](Bar bar) { return bar.death; });
      }
    }
  }
}

BarTree::BarTree(std::span<const RowBar> bars)
    : size_(std::ssize(bars)),
      points_(leaves() * 2 * kPanel, 0.0),
      leaf_boxes_(boxes_of_runs(bars, kPanel)),
      group_boxes_(boxes_of_runs(bars, kPanel * kPanel)) {
  for (Index i = 0; i < size_; ++i) {
    points_[i + (i & -kPanel)] = bars[i].birth;
    points_[i + (i & -kPanel) + kPanel] = bars[i].death;
  }
}

WeightedBars::WeightedBars(const BarTree& tree) : size_(tree.size()), leaves_(tree.leaves()) {
  std::iota(leaves_.begin(), leaves_.end(), Index{0});
  const Index groups = ceil_div(tree.leaves(), kPanel);
  storage_.assign((tree.leaves() + groups + ceil_div(groups, kPanel)) * kPanel, -kInfinity);
  field_ = {.points = tree.points_.data(),
            .leaf_boxes = tree.leaf_boxes_.data(),
            .group_boxes = tree.group_boxes_.data(),
            .groups = groups,
            .weights = storage_.data(),
            .leaf_weights = storage_.data() + tree.leaves() * kPanel,
            .group_weights = storage_.data() + (tree.leaves() + groups) * kPanel};
}

void WeightedBars::reweigh() {
  kernels::active().bar_search->reweigh(field_, leaves_.data(), std::ssize(leaves_));
}

void WeightedBars::fill(double weight) {
  std::fill_n(field_.weights, size_, weight);
  std::fill_n(field_.leaf_weights, leaves_.size(), weight);
  std::fill_n(field_.group_weights, field_.groups, weight);
}

void WeightedBars::raise(Index bar, double weight) {
  field_.weights[bar] = weight;
  for (double* bound :
       {field_.leaf_weights + bar / kPanel, field_.group_weights + bar / (kPanel * kPanel)}) {
    *bound = std::max(*bound, weight);
  }
}

}  // namespace cofacet::detail
