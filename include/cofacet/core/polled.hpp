#pragma once

#include <cstddef>
#include <utility>

#include <cofacet/core/progress.hpp>

namespace cofacet {

/// A comparison that polls now and then, so that a long sort can be cancelled. Algorithms copy
/// their comparison, so pass `std::ref` of it.
template <class Less>
class Polled {
 public:
  Polled(Monitor& monitor, Less less) : monitor_(monitor), less_(std::move(less)) {}

  template <class Item>
  bool operator()(const Item& a, const Item& b) {
    if (++calls_ % kPeriod == 0) monitor_.poll();
    return less_(a, b);
  }

 private:
  static constexpr std::size_t kPeriod = 1 << 14;

  Monitor& monitor_;
  Less less_;
  std::size_t calls_ = 0;
};

}  // namespace cofacet
