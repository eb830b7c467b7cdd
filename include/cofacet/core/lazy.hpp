#pragma once

#include <atomic>
#include <memory>

namespace cofacet {

/// A value that is built on first use. Threads that race both build it, and one copy is kept, so
/// there is no lock that a fork could leave held.
template <class Value>
class Lazy {
 public:
  ~Lazy() { delete value_.load(); }

  template <class Build>
  const Value& get(const Build& build) const {
    const Value* kept = value_.load(std::memory_order_acquire);
    if (kept != nullptr) return *kept;
    auto built = std::make_unique<const Value>(build());
    return value_.compare_exchange_strong(kept, built.get()) ? *built.release() : *kept;
  }

 private:
  mutable std::atomic<const Value*> value_ = nullptr;
};

}  // namespace cofacet
