#pragma once

#include <bit>
#include <cstdint>
#include <span>
#include <vector>

#include <cofacet/core/sort.hpp>

#include "homology/prime_field.hpp"

namespace cofacet::detail {

/// The classes of one degree are numbered by birth.
using ClassId = std::uint32_t;
inline constexpr ClassId kNoClass = ~ClassId{0};

/// A combination of classes is a list of terms by rising block. A term has a block in its high
/// half. Modulo 2, a block is 32 classes and the low half has a bit for each; otherwise it is one
/// class and the low half is its coefficient. No low half is zero.
using Term = std::uint64_t;
using Terms = std::span<const Term>;

/// The arithmetic of such combinations.
class ClassSums {
 public:
  explicit ClassSums(PrimeField field) : field_(field), shift_(field.prime() == 2 ? 5 : 0) {}

  [[nodiscard]] const PrimeField& field() const { return field_; }

  [[nodiscard]] Index block(ClassId id) const { return id >> shift_; }
  [[nodiscard]] Term single(ClassId id) const {
    return make_word(id >> shift_, std::uint32_t{1} << (id & ((1 << shift_) - 1)));
  }
  /// The bits of the low half that belong to the class.
  [[nodiscard]] std::uint32_t mask(ClassId id) const {
    return shift_ == 0 ? ~std::uint32_t{0} : low_half(single(id));
  }

  /// Calls `visit(class, coefficient)` for the classes of a term.
  template <class Visit>
  void for_each(Term term, const Visit& visit) const {
    if (shift_ == 0) return visit(high_half(term), low_half(term));
    for (std::uint32_t bits = low_half(term); bits != 0; bits &= bits - 1) {
      visit(high_half(term) << shift_ | static_cast<ClassId>(std::countr_zero(bits)), 1);
    }
  }

  /// Adds a multiple of `terms` to the sum. They must stay in place until `take`.
  void add(Terms terms, Coefficient times) {
    if (!terms.empty()) parts_.push_back({terms, times});
  }

  /// Returns the sum, valid until the next `take`, and starts a new one.
  Terms take();

 private:
  struct Part {
    Terms terms;
    Coefficient times;
  };
  Terms sum_in_table(std::uint32_t first_block, Index blocks);
  Terms sum_by_sorting();

  PrimeField field_;
  int shift_;
  std::vector<Part> parts_;
  Buffer<std::uint64_t> table_;  // All zero between calls.
  Buffer<Term> result_;
  Buffer<Term> scratch_;
};

}  // namespace cofacet::detail
