#pragma once

#include <cstddef>
#include <new>
#include <string_view>
#include <utility>
#include <vector>

namespace cofacet {

/// Checks that `bytes` more can be had now, counting a container's limit.
/// @throws OutOfMemory, saying "`what` needs N GB, but M GB are available."
void require_memory(double bytes, std::string_view what);

/// Hands the holes that freed arrays have left back to the system. Between two large steps this
/// lowers the peak, since the arrays of the second fit few of them.
void return_freed_memory();

namespace detail {
[[nodiscard]] void* allocate_bulk(std::size_t bytes);
void free_bulk(void* memory, std::size_t bytes) noexcept;
void prefer_huge_pages(void* memory, std::size_t bytes) noexcept;
}  // namespace detail

/// For large arrays: aligned for vector loads, on huge pages where the system has them, and
/// checked first, so that running out is an exception rather than a killed process.
template <class T>
struct BulkAllocator {
  using value_type = T;

  BulkAllocator() = default;
  template <class Other>
  BulkAllocator(const BulkAllocator<Other>& /*other*/) {}
  friend bool operator==(BulkAllocator /*a*/, BulkAllocator /*b*/) { return true; }

  [[nodiscard]] T* allocate(std::size_t count) {
    return static_cast<T*>(detail::allocate_bulk(count * sizeof(T)));
  }
  void deallocate(T* memory, std::size_t count) noexcept {
    detail::free_bulk(memory, count * sizeof(T));
  }
  template <class Item>
  void construct(Item* item) {
    ::new (static_cast<void*>(item)) Item;
  }
};

/// A vector for large arrays. `Buffer<int>(n)` and `resize(n)` leave the numbers uninitialised.
template <class T>
using Buffer = std::vector<T, BulkAllocator<T>>;

/// Resizes an empty vector of a result, on huge pages as a `Buffer` would be.
template <class T>
void resize_large(std::vector<T>& items, std::size_t count) {
  items.reserve(count);
  detail::prefer_huge_pages(items.data(), count * sizeof(T));
  items.resize(count);
}

}  // namespace cofacet
