#include "homology/rips/empty_links.hpp"

#include <array>
#include <atomic>

#include <cofacet/core/threads.hpp>

namespace cofacet::detail {
namespace {

using kernels::kWordBits;
using kernels::Word;

/// The edges from one vertex to later ones that are not yet known to have a link. A vertex w lies
/// in the link of uv if uw and wv are both shorter, and a w near u does so for half of all v.
class Suspects {
 public:
  Suspects(const DenseFiltration& filtration, Index u, Key low, Key high)
      : filtration_(filtration), u_(u), first_(u / kWordBits), count_(filtration.words() - first_) {
    kernels::active().mask_between(tail(u), count_, low, high, masks_.data());
    masks_[0] &= ~Word{0} << u % kWordBits;
  }

  /// Appends the edges for which no w can be found.
  void collect(Key low, Buffer<std::uint64_t>& edges) {
    constexpr int kNearStrikes = 6;
    const Key* own = filtration_.keys(u_);
    const Index end = filtration_.words() * kWordBits;
    Index near = -1;
    for (int strikes = 0; strikes < kNearStrikes; ++strikes) {
      near = kernels::active().first_common(&own, 1, near + 1, end, low - 1);
      if (near == end) break;
      strike(near, 0);
    }
    for (Index i = 0; i < count_; ++i) {
      while (masks_[i] != 0) {
        const Index v = (first_ + i) * kWordBits + std::countr_zero(masks_[i]);
        masks_[i] &= masks_[i] - 1;
        const std::array rows = {own, filtration_.keys(v)};
        const Index witness = kernels::active().first_common(rows.data(), 2, 0, end, own[v] - 1);
        if (witness == end) {
          edges.push_back(pack_edge(own[v], u_, v));
        } else {
          strike(witness, i);
        }
      }
    }
  }

 private:
  [[nodiscard]] const Key* tail(Index row) const {
    return filtration_.keys(row) + first_ * kWordBits;
  }
  void strike(Index w, Index from) {
    kernels::active().strike_longer(tail(u_) + from * kWordBits, tail(w) + from * kWordBits,
                                    filtration_.keys(u_)[w], count_ - from, &masks_[from]);
  }

  const DenseFiltration& filtration_;
  Index u_;
  Index first_;
  Index count_;
  std::array<Word, ceil_div(kMostWalkVertices, kWordBits)> masks_;
};

}  // namespace

std::optional<Buffer<std::uint64_t>> find_empty_links(const DenseFiltration& filtration, Key low,
                                                      Monitor& monitor) {
  constexpr Index kRows = 32;
  const Index n = filtration.size();
  const Key high = std::min(filtration.final_edge().key, kAbsent - 1);
  std::vector<Buffer<std::uint64_t>> parts(ceil_div(n, kRows));
  std::atomic<Index> allowance = 32 * n;
  parallel_ranges(n, kRows, monitor, [&](Index begin, Index end) {
    auto& edges = parts[begin / kRows];
    for (Index u = begin; u < end && allowance > std::ssize(edges); ++u) {
      Suspects(filtration, u, low, high).collect(low, edges);
      monitor.poll();
    }
    allowance -= std::ssize(edges);
  });
  if (allowance <= 0) return std::nullopt;
  Buffer<std::uint64_t> sorted;
  merge_and_sort_words(parts, sorted, monitor);
  return sorted;
}

}  // namespace cofacet::detail
