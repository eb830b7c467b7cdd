#pragma once

#include <span>
#include <vector>

#include <cofacet/core/memory.hpp>
#include <cofacet/kernels/bar_search.hpp>

#include "diagram/split.hpp"

namespace cofacet::detail {

/// Orders bars so that each aligned run of 2^k >= `run` of them is a cell of a k-d tree.
void order_by_cells(std::span<RowBar> bars, Index run, Monitor& monitor);

/// The boxes around runs of bars, for the searches of kernels/bar_search.hpp. Those are fast if the
/// bars are in the order of `order_by_cells`, and right in any order.
class BarTree {
 public:
  explicit BarTree(std::span<const RowBar> bars);
  BarTree() = default;

  [[nodiscard]] Index size() const { return size_; }
  [[nodiscard]] Index leaves() const { return ceil_div(size_, kernels::kPanel); }
  [[nodiscard]] Bar operator[](Index i) const {
    const Index place = i + (i & -kernels::kPanel);
    return {points_[place], points_[place + kernels::kPanel]};
  }

 private:
  friend class WeightedBars;

  Index size_ = 0;
  Buffer<double> points_;
  Buffer<double> leaf_boxes_;
  Buffer<double> group_boxes_;
};

/// A weight for each bar of a tree, which must outlive it. All start at -inf, which hides a bar.
class WeightedBars {
 public:
  explicit WeightedBars(const BarTree& tree);
  WeightedBars(const WeightedBars&) = delete;
  WeightedBars& operator=(const WeightedBars&) = delete;

  /// After raising any, call `reweigh`.
  [[nodiscard]] std::span<double> weights() { return {field_.weights, size_}; }
  void reweigh();
  void fill(double weight);

  /// Raises one weight and the bounds above it.
  void raise(Index bar, double weight);

  [[nodiscard]] const kernels::BarField& field() const { return field_; }

 private:
  std::size_t size_;
  Buffer<double> storage_;
  std::vector<Index> leaves_;
  kernels::BarField field_{};
};

}  // namespace cofacet::detail
