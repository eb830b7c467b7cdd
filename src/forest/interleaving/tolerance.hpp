#pragma once

#include <algorithm>

#include "forest/height_order.hpp"

namespace cofacet::detail {

/// How far `high` lies above `low`: 0 if it does not, also for equal infinities.
[[nodiscard]] inline double rise(double high, double low) { return high > low ? high - low : 0; }

[[nodiscard]] inline double apart(double a, double b) { return std::max(rise(a, b), rise(b, a)); }

/// Compares differences with ε, and remembers the closest calls. A computation that sees ε only
/// through it would run the same for every ε from `passed()` to before `failed()`, so one answer
/// settles that whole range, and the values at which answers can change need never be listed.
class Tolerance {
 public:
  explicit Tolerance(double epsilon) : epsilon_(epsilon) {}

  /// Whether high <= low + ε.
  [[nodiscard]] bool within(double high, double low) { return allows(rise(high, low)); }
  /// Whether high <= low + 2 ε.
  [[nodiscard]] bool within_twice(double high, double low) { return allows(rise(high, low) / 2); }

  [[nodiscard]] bool allows(double needed) {
    if (needed <= passed_) return true;
    if (needed >= failed_) return false;
    (needed <= epsilon_ ? passed_ : failed_) = needed;
    return needed <= epsilon_;
  }

  [[nodiscard]] double passed() const { return passed_; }
  [[nodiscard]] double failed() const { return failed_; }

 private:
  double epsilon_;  // Finite.
  double passed_ = 0;
  double failed_ = kNever;
};

/// A finite value from `low` to before `high`, in the middle if there is one.
[[nodiscard]] inline double between(double low, double high) {
  if (high == kNever) return std::numeric_limits<double>::max();
  const double middle = low + (high - low) / 2;
  return middle < high ? middle : low;
}

/// Counts steps of work, so that a search ends at the same place on every machine.
class StepBudget {
 public:
  StepBudget(double steps, Monitor& monitor) : limit_(steps), monitor_(monitor) {}

  void spend(Index steps) {
    constexpr Index kPollPeriod = 1 << 18;
    spent_ += steps;
    if (spent_ < next_poll_) return;
    next_poll_ = spent_ + kPollPeriod;
    monitor_.poll();
  }
  [[nodiscard]] double spent() const { return static_cast<double>(spent_); }
  [[nodiscard]] bool is_used_up() const { return spent() >= limit_; }

 private:
  double limit_;
  Monitor& monitor_;
  Index spent_ = 0;
  Index next_poll_ = 0;
};

}  // namespace cofacet::detail
