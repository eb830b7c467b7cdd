#pragma once

#include <array>
#include <bit>
#include <cstdint>

namespace cofacet::detail {

/// A set of integers below 64 * Words, small enough to stay in registers.
template <int Words>
struct VertexSet {
  std::array<std::uint64_t, Words> words{};

  [[nodiscard]] static VertexSet of(int vertex) {
    VertexSet set;
    for (int i = 0; i < Words; ++i) {
      set.words[i] = std::uint64_t{Words == 1 || vertex >> 6 == i} << (vertex & 63);
    }
    return set;
  }

  [[nodiscard]] bool empty() const {
    std::uint64_t any = 0;
    for (const std::uint64_t word : words) any |= word;
    return any == 0;
  }
  [[nodiscard]] bool has(int vertex) const {
    return (words[Words == 1 ? 0 : vertex >> 6] >> (vertex & 63) & 1) != 0;
  }
  /// The set must not be empty.
  [[nodiscard]] int first() const {
    int found = 64 * (Words - 1) + std::countr_zero(words[Words - 1]);
    for (int i = Words - 2; i >= 0; --i) {
      found = words[i] != 0 ? 64 * i + std::countr_zero(words[i]) : found;
    }
    return found;
  }
  template <class Visit>
  void for_each(const Visit& visit) const {
    for (int i = 0; i < Words; ++i) {
      for (std::uint64_t bits = words[i]; bits != 0; bits &= bits - 1) {
        visit(64 * i + std::countr_zero(bits));
      }
    }
  }

  /// The complement if `flip`, else the set itself.
  [[nodiscard]] VertexSet flipped(bool flip) const {
    VertexSet set = *this;
    for (std::uint64_t& word : set.words) word ^= -std::uint64_t{flip};
    return set;
  }
  VertexSet& operator|=(const VertexSet& other) {
    for (int i = 0; i < Words; ++i) words[i] |= other.words[i];
    return *this;
  }
  VertexSet& operator^=(const VertexSet& other) {
    for (int i = 0; i < Words; ++i) words[i] ^= other.words[i];
    return *this;
  }
  friend VertexSet operator|(VertexSet a, const VertexSet& b) { return a |= b; }
  friend VertexSet operator^(VertexSet a, const VertexSet& b) { return a ^= b; }
  friend VertexSet operator&(VertexSet a, const VertexSet& b) {
    for (int i = 0; i < Words; ++i) a.words[i] &= b.words[i];
    return a;
  }
  friend VertexSet operator-(const VertexSet& a, const VertexSet& b) { return a & b.flipped(true); }
};

}  // namespace cofacet::detail
