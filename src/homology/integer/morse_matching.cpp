#include "homology/integer/morse_matching.hpp"

#include <algorithm>

#include <cofacet/core/threads.hpp>

namespace cofacet::detail {
namespace {

/// The facets that a cell has left.
struct Remainder {
  Cell count;
  Cell combined;  ///< Their exclusive or, which names the last one.
};

/// Removes the `free` (k - 1)-cells one by one: with a k-cell that has no other facet left or,
/// failing that, as critical. Returns which k-cells stay free.
std::vector<bool> match_degree(const CellLists& facets, std::vector<bool> free, MatchedDegree& own,
                               std::vector<Cell>& critical_below, Monitor& monitor) {
  constexpr Index kAhead = 8;
  Buffer<Remainder> left(facets.size());
  parallel_ranges(facets.size(), 1 << 16, monitor, [&](Index begin, Index end) {
    for (Index cell = begin; cell < end; ++cell) {
      Remainder rest{0, 0};
      for (const Cell facet : facets[cell]) {
        const Cell is_free = free[facet] ? 1 : 0;
        rest = {rest.count + is_free, rest.combined ^ (facet * is_free)};
      }
      left[cell] = rest;
    }
  });
  // One place to spare, so that a cell can be written before it is known to count.
  Buffer<Cell> ready(facets.size() + 1);
  Index tail = 0;
  for (Cell cell = 0; cell < facets.size(); ++cell) {
    ready[tail] = cell;
    tail += left[cell].count == 1 ? 1 : 0;
  }
  std::vector<bool> stays_free(facets.size(), true);
  own.pairs.reserve(std::min(facets.size(), std::ssize(free)));
  for (Index head = 0, next_free = 0, step = 1;; ++step) {
    if (step % (1 << 16) == 0) monitor.poll();
    Cell facet = 0;
    if (head < tail) {
      if (head + kAhead < tail) {
        __builtin_prefetch(own.cofacets[left[ready[head + kAhead]].combined].data());
      }
      const Cell cell = ready[head++];
      if (left[cell].count == 0) continue;
      facet = left[cell].combined;
      own.pairs.push_back({facet, cell});
      stays_free[cell] = false;
    } else {
      while (next_free < std::ssize(free) && !free[next_free]) ++next_free;
      if (next_free == std::ssize(free)) return stays_free;
      facet = next_free;
      critical_below.push_back(facet);
    }
    free[facet] = false;
    for (const Cell cell : own.cofacets[facet]) {
      left[cell].combined ^= facet;
      ready[tail] = cell;
      tail += --left[cell].count == 1 ? 1 : 0;
    }
  }
}

}  // namespace

std::vector<MatchedDegree> morse_matching(std::span<const CellLists* const> facets,
                                          Monitor& monitor) {
  std::vector<MatchedDegree> degrees(facets.size());
  if (facets.empty()) return degrees;
  Index entries = 0;
  for (const CellLists* lists : facets) entries += std::ssize(lists->entries());
  const int workers = entries < 1 << 16 ? 1 : get_threads();
  parallel_for(std::ssize(facets) - 1, workers, monitor, [&](Index k, int /*worker*/) {
    degrees[k + 1].cofacets = facets[k + 1]->transposed(facets[k]->size());
  });
  std::vector<bool> free(facets[0]->size(), true);
  for (Index k = 1; k < std::ssize(facets); ++k) {
    free = match_degree(*facets[k], std::move(free), degrees[k], degrees[k - 1].critical, monitor);
  }
  for (Cell cell = 0; cell < free.size(); ++cell) {
    if (free[cell]) degrees.back().critical.push_back(cell);
  }
  return degrees;
}

}  // namespace cofacet::detail
