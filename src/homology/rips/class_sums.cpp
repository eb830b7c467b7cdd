#include "homology/rips/class_sums.hpp"

#include <algorithm>
#include <utility>

namespace cofacet::detail {

Terms ClassSums::take() {
  if (parts_.empty()) return {};
  Index count = 0;
  std::uint32_t low = UINT32_MAX;
  std::uint32_t high = 0;
  for (const Part& part : parts_) {
    count += std::ssize(part.terms);
    low = std::min(low, high_half(part.terms.front()));
    high = std::max(high, high_half(part.terms.back()));
  }
  if (std::ssize(result_) <= count) result_ = Buffer<Term>(2 * count);
  const Index blocks = Index{high} - low + 1;
  const Terms sum = blocks <= 8 * count ? sum_in_table(low, blocks) : sum_by_sorting();
  parts_.clear();
  return sum;
}

Terms ClassSums::sum_in_table(std::uint32_t first_block, Index blocks) {
  if (std::ssize(table_) < first_block + blocks) table_.assign(2 * (first_block + blocks), 0);
  std::uint64_t* table = table_.data();
  for (const auto [terms, times] : parts_) {
    if (shift_ != 0) {
      for (const Term term : terms) table[high_half(term)] ^= low_half(term);
    } else {
      for (const Term term : terms) table[high_half(term)] += std::uint64_t{low_half(term)} * times;
    }
  }
  Term* out = result_.data();
  const PrimeField field = field_;
  const bool binary = shift_ != 0;
  for (std::uint32_t block = first_block; block < first_block + blocks; ++block) {
    const std::uint64_t total = std::exchange(table[block], 0);
    std::uint32_t value = low_half(total);
    if (!binary) value = total > UINT32_MAX ? total % field.prime() : field.reduce(value);
    *out = make_word(block, value);
    out += static_cast<int>(value != 0);
  }
  return {result_.data(), out};
}

Terms ClassSums::sum_by_sorting() {
  Term* end = result_.data();
  for (const auto [terms, times] : parts_) {
    for (const Term term : terms) {
      *end++ =
          times == 1 ? term : make_word(high_half(term), field_.multiply(low_half(term), times));
    }
  }
  sort_words({result_.data(), end}, scratch_);
  Term* out = result_.data();
  for (const Term* next = result_.data(); next != end;) {
    const std::uint32_t block = high_half(*next);
    std::uint32_t value = low_half(*next);
    for (++next; next != end && high_half(*next) == block; ++next) {
      value = shift_ != 0 ? value ^ low_half(*next) : field_.add(value, low_half(*next));
    }
    if (value != 0) *out++ = make_word(block, value);
  }
  return {result_.data(), out};
}

}  // namespace cofacet::detail
