#pragma once

#include <algorithm>
#include <cmath>

#include <cofacet/core/index.hpp>
#include <cofacet/metric/typical_distance.hpp>

namespace cofacet::detail {

/// The rules for the entries of a matrix of distances, dense or sparse. They forgive rounding,
/// measured against a typical entry.
class DistanceCheck {
 public:
  /// `entry(i)` gives the i-th of `count` stored numbers.
  template <class Entry>
  DistanceCheck(Index count, const Entry& entry) : typical_(typical_distance(count, entry)) {}

  /// The distance to use for the entry (i, j).
  [[nodiscard]] double single(double value, Index i, Index j) const {
    if (value > 0) return value;
    if (!(value >= -kNegligible * typical_)) reject_entry(value, i, j);
    return 0;
  }

  /// The distance to use for a pair that is given as `a` at (i, j), and again as `b`.
  [[nodiscard]] double pair(double a, double b, Index i, Index j) const {
    a = single(a, i, j);
    b = single(b, j, i);
    if (a == b) return a;
    const double low = std::min(a, b);
    const double gap = std::abs(a - b);
    if (gap > kRounding * std::max(low, typical_)) reject_pair(a, b, i, j);
    return low + gap / 2;
  }

  void diagonal(double value, Index i) const {
    if (!(std::abs(value) <= kNegligible * typical_)) reject_diagonal(value, i);
  }

 private:
  static constexpr double kNegligible = 1e-5;
  static constexpr double kRounding = 2e-4;  // The last of five printed digits, with a margin.

  [[noreturn]] static void reject_entry(double value, Index i, Index j);
  [[noreturn]] static void reject_pair(double a, double b, Index i, Index j);
  [[noreturn]] static void reject_diagonal(double value, Index i);

  double typical_;
};

}  // namespace cofacet::detail
