#include <cofacet/core/progress.hpp>

#include <algorithm>
#include <utility>

#include <cofacet/core/errors.hpp>

namespace cofacet {
namespace {
using Clock = std::chrono::steady_clock;
constexpr std::chrono::milliseconds kInterval{50};
}  // namespace

Monitor::Monitor(ProgressCallback callback)
    : callback_(std::move(callback)),
      owner_(std::this_thread::get_id()),
      next_report_(Clock::now() + kInterval) {}

void Monitor::begin(std::string_view stage, Index total) {
  if (std::this_thread::get_id() != owner_) return;
  stage_ = stage;
  total_ = total;
  done_ = 0;
}

void Monitor::advance(Index units) {
  done_.fetch_add(units, std::memory_order_relaxed);
  poll();
}

void Monitor::poll() {
  if (cancelled_.load(std::memory_order_relaxed)) throw Cancelled();
  if (!callback_ || std::this_thread::get_id() != owner_ || Clock::now() < next_report_) return;
  const double fraction = static_cast<double>(std::min(done_.load(), total_)) /
                          static_cast<double>(std::max<Index>(total_, 1));
  try {
    if (!callback_({stage_, fraction})) throw Cancelled();
  } catch (...) {
    cancelled_ = true;
    throw;
  }
  next_report_ = Clock::now() + kInterval;
}

}  // namespace cofacet
