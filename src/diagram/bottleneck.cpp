#include "diagram/bottleneck.hpp"

#include <algorithm>
#include <cmath>

namespace cofacet {
namespace detail {
namespace {

double separation(Bar a, Bar b) {
  return std::max(std::abs(a.birth - b.birth), std::abs(a.death - b.death));
}

/// Finds the least radius at which every row farther than that from the diagonal has a column of
/// its own within it. One matching is repaired from radius to radius, by Hopcroft and Karp's
/// phases.
class Cover {
 public:
  Cover(const BarTree& rows, const BarTree& columns, Monitor& monitor)
      : rows_(rows),
        columns_(columns),
        monitor_(monitor),
        column_of_(rows.size(), -1),
        row_of_(columns.size(), -1),
        unseen_(columns),
        layers_(columns),
        found_(columns.size()) {}

  /// A radius below which some row reaches neither a column nor the diagonal, or `low` if greater.
  double lower_bound(double low) {
    unseen_.fill(0);
    for (Index row = 0; row < rows_.size(); ++row) {
      if (half_length(rows_[row]) > low) low = std::max(low, nearest_unseen(row, kInfinity));
    }
    return low;
  }

  /// The least radius that is not below `low`. Both ends of the bracket move to values that a move
  /// can have, so they meet exactly.
  double least_radius(double low) {
    double high = kInfinity;
    for (double radius = low; low < high;) {
      if (covers(radius)) {
        high = longest_move();
        best_ = column_of_;
      } else {
        low = next_useful_radius();
      }
      radius = high < kInfinity ? low + (high - low) / 2 : low * kGrowth;
      if (!(radius < high)) radius = low;
    }
    return low;
  }

  [[nodiscard]] const Partners& partners() const { return best_; }

 private:
  static constexpr double kGrowth = 1.3;

  double nearest_unseen(Index row, double bound) {
    const Bar bar = rows_[row];
    bound = std::min(bound, half_length(bar));
    if (columns_.size() == 0) return bound;
    count_step();
    const auto nearest = search_.cheapest(unseen_.field(), {}, bar.birth, bar.death, bound, hint_);
    if (nearest.bar >= 0) hint_ = nearest.bar;
    return nearest.label;
  }

  /// The rows of the failed search outnumber their columns until one reaches something new.
  double next_useful_radius() {
    unseen_.reweigh();
    double radius = kInfinity;
    for (auto row = reached_.rbegin(); row != reached_.rend(); ++row) {
      radius = nearest_unseen(*row, radius);
    }
    return radius;
  }

  [[nodiscard]] double move_of(Index row) const {
    const Index column = column_of_[row];
    return column < 0 ? half_length(rows_[row]) : separation(rows_[row], columns_[column]);
  }

  [[nodiscard]] double longest_move() const {
    double longest = 0;
    for (Index row = 0; row < rows_.size(); ++row) longest = std::max(longest, move_of(row));
    return longest;
  }

  bool covers(double radius) {
    radius_ = radius;
    waiting_.clear();
    for (Index row = 0; row < rows_.size(); ++row) {
      const bool is_long = half_length(rows_[row]) > radius;
      if (column_of_[row] >= 0 && (!is_long || move_of(row) > radius)) {
        row_of_[std::exchange(column_of_[row], -1)] = -1;
      }
      if (is_long && column_of_[row] < 0) waiting_.push_back(row);
    }
    for (Index column = 0; column < columns_.size(); ++column) {
      layers_.weights()[column] = row_of_[column] < 0 ? 1 : -kInfinity;
    }
    layers_.reweigh();
    while (true) {
      std::erase_if(waiting_, [&](Index row) { return augment(row); });
      if (waiting_.empty()) return true;
      if (!find_layers()) return false;
    }
  }

  /// Weighs each column by its depth in a breadth-first search from the waiting rows. Returns false
  /// if they reach too few free columns.
  bool find_layers() {
    unseen_.fill(0);
    layers_.fill(-kInfinity);
    reached_ = waiting_;
    const Index wanted = std::ssize(waiting_);
    Index free = 0;
    double depth = 0;
    for (Index head = 0, layer_end = 0; head < std::ssize(reached_); ++head) {
      if (head == layer_end) {
        if (free >= 4 * wanted - 3) break;
        layer_end = std::ssize(reached_);
        ++depth;
      }
      const Index count = take(unseen_, reached_[head], 0, columns_.size());
      for (const Index column : std::span(found_).first(count)) {
        layers_.raise(column, depth);
        if (row_of_[column] < 0) {
          ++free;
        } else {
          reached_.push_back(row_of_[column]);
        }
      }
    }
    return free >= wanted;
  }

  /// Looks depth first for a path down the layers to a free column. No column is tried twice.
  bool augment(Index start) {
    path_.assign(1, start);
    while (!path_.empty()) {
      if (take(layers_, path_.back(), static_cast<double>(path_.size()), 1) == 0) {
        path_.pop_back();
      } else if (Index column = found_[0]; row_of_[column] >= 0) {
        path_.push_back(row_of_[column]);
      } else {
        for (auto row = path_.rbegin(); row != path_.rend(); ++row) {
          row_of_[column] = *row;
          std::swap(column, column_of_[*row]);
        }
        return true;
      }
    }
    return false;
  }

  Index take(WeightedBars& from, Index row, double weight, Index most) {
    count_step();
    const Bar bar = rows_[row];
    return search_.take(from.field(), bar.birth, bar.death, radius_, weight, most, found_.data());
  }

  void count_step() {
    if (++steps_ % 4096 == 0) monitor_.poll();
  }

  const kernels::BarSearchTable& search_ = *kernels::active().bar_search;
  const BarTree& rows_;
  const BarTree& columns_;
  Monitor& monitor_;
  Partners column_of_;
  Partners row_of_;
  Partners best_;
  WeightedBars unseen_;
  WeightedBars layers_;
  std::vector<Index> found_;
  std::vector<Index> waiting_;  // The rows that need a column.
  std::vector<Index> reached_;
  std::vector<Index> path_;
  double radius_ = 0;
  Index hint_ = 0;
  Index steps_ = 0;
};

/// One matching that covers the rows of `of_a` and the long bars of `b` (Mendelsohn and Dulmage).
Partners combine(Partners of_a, const Partners& of_b) {
  Partners owner = inverse(of_a, std::ssize(of_b));
  for (Index start = 0; start < std::ssize(of_b); ++start) {
    for (Index column = start; column >= 0 && owner[column] < 0 && of_b[column] >= 0;) {
      const Index row = owner[column] = of_b[column];
      column = std::exchange(of_a[row], column);
      if (column >= 0) owner[column] = -1;
    }
  }
  return of_a;
}

}  // namespace

BottleneckDiagram::BottleneckDiagram(SplitDiagram diagram, Monitor& monitor)
    : split(std::move(diagram)) {
  order_by_cells(split.finite, kernels::kPanel, monitor);
  tree = BarTree(split.finite);
}

double bottleneck_between(const BottleneckDiagram& a, const BottleneckDiagram& b, Monitor& monitor,
                          Partners* partners) {
  double endless = 0;
  for (const double move : endless_moves(a.split, b.split)) endless = std::max(endless, move);
  if (endless == kInfinity && partners == nullptr) return endless;
  Cover of_a(a.tree, b.tree, monitor);
  Cover of_b(b.tree, a.tree, monitor);
  const double low = of_b.lower_bound(of_a.lower_bound(partners == nullptr ? endless : 0));
  const double radius = of_b.least_radius(of_a.least_radius(low));
  if (partners != nullptr) *partners = combine(of_a.partners(), of_b.partners());
  return std::max(radius, endless);
}

}  // namespace detail

namespace {

Matching solve(Bars a, Bars b, const BottleneckOptions& options, bool with_pairs) {
  auto [split_a, split_b] = detail::split_pair(a, b, options.infinite);
  Monitor monitor(options.progress);
  monitor.begin("matching bars", 1);
  const detail::BottleneckDiagram first(std::move(split_a), monitor);
  const detail::BottleneckDiagram second(std::move(split_b), monitor);
  if (!with_pairs) return {bottleneck_between(first, second, monitor), {}};
  detail::Partners partners;
  const double distance = bottleneck_between(first, second, monitor, &partners);
  return {distance, row_pairs(first.split, second.split, partners)};
}

}  // namespace

double bottleneck(Bars a, Bars b, const BottleneckOptions& options) {
  return solve(a, b, options, false).distance;
}

Matching bottleneck_matching(Bars a, Bars b, const BottleneckOptions& options) {
  return solve(a, b, options, true);
}

}  // namespace cofacet
