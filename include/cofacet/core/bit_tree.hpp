#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <vector>

#include <cofacet/core/index.hpp>

namespace cofacet {

/// A set of the integers in [0, count), with its largest member a few steps away: a priority queue
/// without repeats. Each bit of a word says whether a word on the level below has any.
class BitTree {
 public:
  explicit BitTree(Index count) {
    Index words = 0;
    do {
      count = ceil_div(count > 0 ? count : 1, 64);
      starts_[levels_++] = words;
      words += count;
    } while (count > 1);
    words_.resize(words);
  }

  [[nodiscard]] bool empty() const { return words_.back() == 0; }

  void insert(Index item) {
    for (int level = 0; level < levels_; ++level, item >>= 6) {
      words_[starts_[level] + (item >> 6)] |= std::uint64_t{1} << (item & 63);
    }
  }

  void erase(Index item) {
    for (int level = 0; level < levels_; ++level, item >>= 6) {
      std::uint64_t& word = words_[starts_[level] + (item >> 6)];
      word &= ~(std::uint64_t{1} << (item & 63));
      if (word != 0) return;
    }
  }

  /// The set must not be empty.
  [[nodiscard]] Index largest() const {
    Index item = 0;
    for (int level = levels_ - 1; level >= 0; --level) {
      item = 64 * item + 63 - std::countl_zero(words_[starts_[level] + item]);
    }
    return item;
  }

 private:
  std::vector<std::uint64_t> words_;
  std::array<Index, 11> starts_{};
  int levels_ = 0;
};

}  // namespace cofacet
