#include <cofacet/core/sort.hpp>

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include <cofacet/core/threads.hpp>

namespace cofacet {
namespace {

using Word = std::uint64_t;
constexpr Index kSmall = 16;
constexpr int kMostBits = 12;

/// Splits the range of some words into at most 2^bits equal buckets.
struct Buckets {
  Buckets(Word least, Word most, int bits)
      : least(least),
        shift(std::max(0, static_cast<int>(std::bit_width(most - least)) - bits)),
        count(of(most) + 1) {}
  [[nodiscard]] Index of(Word word) const { return static_cast<Index>((word - least) >> shift); }

  Word least;
  int shift;
  Index count;
};

/// Sorts words that are nearly in order from `from` to `to`, which may be the same array.
void finish_sort(const Word* from, Word* to, Index count) {
  // A bubble pass has no branch to mispredict, and leaves the insertion pass little to do.
  Word carried = from[0];
  for (Index i = 1; i < count; ++i) {
    const Word word = from[i];
    to[i - 1] = std::min(carried, word);
    carried = std::max(carried, word);
  }
  to[count - 1] = carried;
  for (Index i = 1; i < count; ++i) {
    const Word word = to[i];
    if (to[i - 1] <= word) continue;
    Index j = i;
    for (; j > 0 && to[j - 1] > word; --j) to[j] = to[j - 1];
    to[j] = word;
  }
}

/// Each level of the recursion settles at least 5 of the 64 bits.
void sort_range(Word* words, Word* spare, Index count, Monitor* monitor) {
  if (count <= kSmall) {
    if (count > 1) finish_sort(words, words, count);
    return;
  }
  if (std::is_sorted(words, words + count)) return;
  if (monitor != nullptr && count > 2048) monitor->poll();
  if (count > Index{UINT32_MAX}) return std::sort(words, words + count);
  Word least = words[0];
  Word most = least;
  for (Index i = 0; i < count; ++i) {
    least = std::min(least, words[i]);
    most = std::max(most, words[i]);
  }
  // With too many words to give each a bucket, leave the next level some hundreds a bucket.
  const int wanted = static_cast<int>(std::bit_width(static_cast<Word>(count))) + 1;
  const Buckets buckets(
      least, most,
      wanted <= kMostBits + 2 ? std::min(wanted, kMostBits) : std::min(wanted - 9, kMostBits - 1));
  std::array<std::uint32_t, 1 << kMostBits> next;
  std::fill_n(next.begin(), buckets.count, 0);
  for (Index i = 0; i < count; ++i) ++next[buckets.of(words[i])];
  std::uint32_t start = 0;
  std::uint32_t largest = 0;
  for (Index b = 0; b < buckets.count; ++b) {
    largest = std::max(largest, next[b]);
    start += std::exchange(next[b], start);
  }
  for (Index i = 0; i < count; ++i) spare[next[buckets.of(words[i])]++] = words[i];
  if (largest > kSmall) {
    start = 0;
    for (Index b = 0; b < buckets.count; start = next[b++]) {
      if (next[b] - start > kSmall)
        sort_range(spare + start, words + start, next[b] - start, monitor);
    }
  }
  finish_sort(spare, words, count);
}

Word* spare_for(std::span<Word> words, Buffer<Word>& scratch) {
  if (scratch.size() < words.size()) scratch = Buffer<Word>(words.size() + words.size() / 8);
  return scratch.data();
}

}  // namespace

void sort_words(std::span<Word> words, Buffer<Word>& scratch) {
  sort_range(words.data(), spare_for(words, scratch), std::ssize(words), nullptr);
}

void sort_words(std::span<Word> words, Buffer<Word>& scratch, Monitor& monitor) {
  sort_range(words.data(), spare_for(words, scratch), std::ssize(words), &monitor);
}

void merge_and_sort_words(std::span<const Buffer<Word>> parts, Buffer<Word>& sorted,
                          Monitor& monitor) {
  const Index part_count = std::ssize(parts);
  Index total = 0;
  for (const auto& part : parts) total += std::ssize(part);
  sorted.clear();
  sorted.resize(total);
  if (total == 0) return;
  const int workers = total < 8192 ? 1 : get_threads();

  std::vector<Word> least(part_count, ~Word{0});
  std::vector<Word> most(part_count, 0);
  parallel_for(part_count, workers, monitor, [&](Index p, int /*worker*/) {
    Word low = least[p];
    Word high = most[p];
    for (const Word word : parts[p]) {
      low = std::min(low, word);
      high = std::max(high, word);
    }
    least[p] = low;
    most[p] = high;
  });
  const int bits =
      std::clamp(static_cast<int>(std::bit_width(static_cast<Word>(total))) - 8, 1, 11);
  const Buckets buckets(std::ranges::min(least), std::ranges::max(most), bits);

  std::vector<Index> next(part_count * buckets.count);
  parallel_for(part_count, workers, monitor, [&, buckets](Index p, int /*worker*/) {
    const Buckets local = buckets;
    Index* counts = &next[p * local.count];
    for (const Word word : parts[p]) ++counts[local.of(word)];
  });
  std::vector<Index> start(buckets.count + 1);
  for (Index b = 0; b < buckets.count; ++b) {
    start[b + 1] = start[b];
    for (Index p = 0; p < part_count; ++p) {
      start[b + 1] += std::exchange(next[p * buckets.count + b], start[b + 1]);
    }
  }
  parallel_for(part_count, workers, monitor, [&](Index p, int /*worker*/) {
    const Buckets local = buckets;
    Index* place = &next[p * local.count];
    Word* out = sorted.data();
    for (const Word word : parts[p]) out[place[local.of(word)]++] = word;
  });

  constexpr Index kGroup = 8;
  std::vector<Buffer<Word>> scratch(workers);
  parallel_for(ceil_div(buckets.count, kGroup), workers, monitor, [&](Index group, int worker) {
    for (Index b = group * kGroup; b < std::min(buckets.count, (group + 1) * kGroup); ++b) {
      sort_words({sorted.data() + start[b], sorted.data() + start[b + 1]}, scratch[worker],
                 monitor);
    }
  });
}

}  // namespace cofacet
