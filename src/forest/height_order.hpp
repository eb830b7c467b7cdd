#pragma once

#include <cstdint>
#include <limits>

#include <cofacet/core/memory.hpp>
#include <cofacet/core/progress.hpp>

#include "homology/morse/key_order.hpp"

namespace cofacet::detail {

inline constexpr double kNever = std::numeric_limits<double>::infinity();

/// The items below `count` that enter at all, by height and then number. Items that are in order
/// already, as a spanning tree's are, need no memory.
class HeightOrder {
 public:
  template <class Height>
  HeightOrder(Index count, const Height& height, Monitor& monitor) {
    double last = -kNever;
    for (Index i = 0; i < count; ++i) {
      const double next = height(i);
      if (next < last) {
        order_ = morse::key_order(
            count, [&](Index item) { return height(item) < kNever; },
            [&](Index item) { return morse::SortKey(height(item), 0); }, monitor);
        size_ = std::ssize(order_);
        return;
      }
      size_ += next < kNever;
      last = next;
    }
  }

  [[nodiscard]] Index size() const { return size_; }
  [[nodiscard]] Index operator[](Index rank) const {
    return order_.empty() ? rank : static_cast<Index>(order_[rank]);
  }

 private:
  Buffer<std::uint64_t> order_;
  Index size_ = 0;
};

}  // namespace cofacet::detail
