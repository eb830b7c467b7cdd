#pragma once

#include <algorithm>
#include <bit>
#include <span>
#include <vector>

#include "forest/height_order.hpp"

namespace cofacet::detail {

/// Maxima of ranges of a list, in logarithmic time.
class MaxTree {
 public:
  explicit MaxTree(std::span<const double> values)
      : count_(std::ssize(values)),
        base_(static_cast<Index>(std::bit_ceil(values.size() + 1))),
        maxima_(2 * base_, -kNever) {
    std::ranges::copy(values, maxima_.begin() + base_);
    for (Index i = base_ - 1; i > 0; --i) maxima_[i] = std::max(maxima_[2 * i], maxima_[2 * i + 1]);
  }

  void raise(Index item, double value) {
    for (Index i = base_ + item; i > 0 && maxima_[i] < value; i /= 2) maxima_[i] = value;
  }

  /// Of [begin, end).
  [[nodiscard]] double largest(Index begin, Index end) const {
    double found = -kNever;
    for (begin += base_, end += base_; begin < end; begin /= 2, end /= 2) {
      if (begin % 2 == 1) found = std::max(found, maxima_[begin++]);
      if (end % 2 == 1) found = std::max(found, maxima_[--end]);
    }
    return found;
  }

  /// The first item from `begin` on that exceeds `limit`, or the number of items.
  [[nodiscard]] Index next_above(Index begin, double limit) const {
    Index i = base_ + begin;
    while (maxima_[i] <= limit) {
      if (std::has_single_bit(static_cast<std::size_t>(++i))) return count_;
      while (i % 2 == 0) i /= 2;
    }
    while (i < base_) i = maxima_[2 * i] > limit ? 2 * i : 2 * i + 1;
    return i - base_;
  }

  /// The last item before `end` that exceeds `limit`, or -1.
  [[nodiscard]] Index previous_above(Index end, double limit) const {
    Index i = base_ + end;
    do {
      if (std::has_single_bit(static_cast<std::size_t>(i))) return -1;
      for (--i; i % 2 == 1;) i /= 2;
    } while (maxima_[i] <= limit);
    while (i < base_) i = maxima_[2 * i + 1] > limit ? 2 * i + 1 : 2 * i;
    return i - base_;
  }

 private:
  Index count_;
  Index base_;
  std::vector<double> maxima_;
};

}  // namespace cofacet::detail
