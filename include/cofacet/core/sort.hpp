#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include <cofacet/core/memory.hpp>
#include <cofacet/core/progress.hpp>

namespace cofacet {

/// Sorts by distribution, in about linear time. To sort records, put each one's key in the high
/// half of a word and its position in the low half. `scratch` grows as needed.
void sort_words(std::span<std::uint64_t> words, Buffer<std::uint64_t>& scratch);

/// The same for an array that may be so long that it should be possible to cancel.
void sort_words(std::span<std::uint64_t> words, Buffer<std::uint64_t>& scratch, Monitor& monitor);

/// Sorts the words of all the parts into `sorted`, on all threads.
void merge_and_sort_words(std::span<const Buffer<std::uint64_t>> parts,
                          Buffer<std::uint64_t>& sorted, Monitor& monitor);

[[nodiscard]] constexpr std::uint64_t make_word(std::uint32_t high, std::uint32_t low) {
  return std::uint64_t{high} << 32 | low;
}
[[nodiscard]] constexpr std::uint32_t high_half(std::uint64_t word) {
  return static_cast<std::uint32_t>(word >> 32);
}
[[nodiscard]] constexpr std::uint32_t low_half(std::uint64_t word) {
  return static_cast<std::uint32_t>(word);
}

}  // namespace cofacet
