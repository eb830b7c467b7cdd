#pragma once

#include <algorithm>
#include <cstdint>
#include <span>

#include <cofacet/linalg/sparse.hpp>

namespace cofacet::detail {

/// The pattern of a symmetric matrix. A node may list itself.
struct Pattern {
  std::span<const SparseIndex> starts;
  std::span<const SparseIndex> neighbors;

  [[nodiscard]] SparseIndex size() const { return static_cast<SparseIndex>(starts.size() - 1); }
  [[nodiscard]] std::span<const SparseIndex> operator[](Index node) const {
    return {neighbors.data() + starts[node], neighbors.data() + starts[node + 1]};
  }
};

/// Visits the component of `source` breadth first, into `queue`, which has a place to spare. Sets
/// the `levels`, which must be negative for nodes not yet seen. Returns how many it has visited.
inline Index breadth_first(Pattern graph, SparseIndex source, SparseIndex* levels,
                           SparseIndex* queue) {
  queue[0] = source;
  levels[source] = 0;
  Index tail = 1;
  for (Index head = 0; head < tail; ++head) {
    if (head + 8 < tail) __builtin_prefetch(graph[queue[head + 8]].data());
    const auto next = static_cast<std::uint32_t>(levels[queue[head]] + 1);
    for (const SparseIndex other : graph[queue[head]]) {  // No branch: it would be a coin toss.
      const SparseIndex level = levels[other];
      queue[tail] = other;
      tail += level < 0;
      levels[other] = static_cast<SparseIndex>(std::min(static_cast<std::uint32_t>(level), next));
    }
  }
  return tail;
}

}  // namespace cofacet::detail
