#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <span>
#include <vector>

#include <cofacet/core/index.hpp>

namespace cofacet::detail {

struct LeafRange {
  Index begin = 0;
  Index end = 0;
};

/// A set of leaves, as bits.
class LeafMask {
 public:
  explicit LeafMask(Index leaves) : words_(ceil_div(leaves, 64)) {}

  [[nodiscard]] std::span<const std::uint64_t> words() const { return words_; }

  void assign(LeafRange range, LeafRange hole = {}) {
    for (Index word = 0; word < std::ssize(words_); ++word) {
      const auto before = [&](Index leaf) {
        const Index bits = leaf - 64 * word;
        return bits >= 64 ? ~std::uint64_t{0} : (std::uint64_t{1} << std::max<Index>(bits, 0)) - 1;
      };
      words_[word] =
          (before(range.end) ^ before(range.begin)) & ~(before(hole.end) ^ before(hole.begin));
    }
  }

 private:
  std::vector<std::uint64_t> words_;
};

/// Sets of leaves that shrink, and can be put back as they were.
class LeafSets {
 public:
  LeafSets(Index sets, Index leaves)
      : width_(ceil_div(leaves, 64)), words_(sets * width_), sizes_(sets) {}

  [[nodiscard]] Index size(Index set) const { return sizes_[set]; }

  /// Only before any has shrunk.
  void insert(Index set, Index leaf) {
    words_[set * width_ + leaf / 64] |= std::uint64_t{1} << (leaf % 64);
    ++sizes_[set];
  }

  void erase(Index set, Index leaf) { clear(set, leaf / 64, std::uint64_t{1} << (leaf % 64)); }

  void intersect(Index set, const LeafMask& mask) {
    for (Index word = 0; word < width_; ++word) clear(set, word, ~mask.words()[word]);
  }

  /// `visit` may erase the leaf that it is given.
  template <class Visit>
  void for_each(Index set, const Visit& visit) const {
    for (Index word = 0; word < width_; ++word) {
      for (std::uint64_t rest = words_[set * width_ + word]; rest != 0; rest &= rest - 1) {
        visit(64 * word + std::countr_zero(rest));
      }
    }
  }

  /// The number of changes so far, to which `restore` goes back.
  [[nodiscard]] Index changes() const { return std::ssize(trail_); }

  void restore(Index changes) {
    for (; std::ssize(trail_) > changes; trail_.pop_back()) {
      const auto [cleared, set, word, count] = trail_.back();
      words_[set * width_ + word] |= cleared;
      sizes_[set] += count;
    }
  }

 private:
  struct Change {
    std::uint64_t cleared;
    std::uint32_t set;
    std::uint16_t word;
    std::uint16_t count;
  };

  void clear(Index set, Index word, std::uint64_t bits) {
    const std::uint64_t cleared = words_[set * width_ + word] & bits;
    if (cleared == 0) return;
    const auto count = static_cast<std::uint16_t>(std::popcount(cleared));
    words_[set * width_ + word] ^= cleared;
    sizes_[set] -= count;
    trail_.push_back(
        {cleared, static_cast<std::uint32_t>(set), static_cast<std::uint16_t>(word), count});
  }

  Index width_;
  std::vector<std::uint64_t> words_;
  std::vector<Index> sizes_;
  std::vector<Change> trail_;
};

}  // namespace cofacet::detail
