#pragma once

#include <bit>
#include <cstdint>
#include <vector>

#include <cofacet/core/threads.hpp>

#include "homology/morse/cells.hpp"

namespace cofacet::detail::morse {

/// The items of a task that spends some nanoseconds on each.
inline constexpr Index kGrain = Index{1} << 14;

struct Critical {
  static constexpr Cell kUnpaired = kNoCell >> 1;
  static constexpr Cell kEndsBar = ~kUnpaired;

  double value;
  Cell cell;
  Cell pairing;  ///< The partner's position in the next degree or, with kEndsBar, in the previous.

  [[nodiscard]] bool is_paired() const { return pairing != kUnpaired; }
  [[nodiscard]] bool is_death() const { return pairing > kUnpaired; }
  [[nodiscard]] bool is_birth() const { return pairing < kUnpaired; }
  [[nodiscard]] Cell partner() const { return pairing & kUnpaired; }
};

/// The critical cells of one degree, in the order of their numbers.
class CriticalCells {
 public:
  template <MatchedCells Cells>
  CriticalCells(const Cells& cells, int k, Monitor& monitor)
      : bits_(cells.critical_bits(k, monitor)) {
    count_bits();
    parallel_ranges(std::ssize(bits_), kGrain / 16, monitor, [&](Index begin, Index end) {
      Critical* next = list_.data() + before_[begin];
      for (Index word = begin; word < end; ++word) {
        for (std::uint64_t rest = bits_[word]; rest != 0; rest &= rest - 1) {
          const auto cell = static_cast<Cell>(64 * word + std::countr_zero(rest));
          *next++ = {cells.value(k, cell), cell, Critical::kUnpaired};
        }
      }
    });
  }

  [[nodiscard]] Index size() const { return std::ssize(list_); }
  [[nodiscard]] Index count_unpaired() const;
  [[nodiscard]] Critical& operator[](Index position) { return list_[position]; }
  [[nodiscard]] const Critical& operator[](Index position) const { return list_[position]; }
  [[nodiscard]] Cell position_of(Cell cell) const {
    return before_[cell / 64] + std::popcount(bits_[cell / 64] & ~(~std::uint64_t{0} << cell % 64));
  }

 private:
  void count_bits();

  Buffer<std::uint64_t> bits_;
  Buffer<Cell> before_;
  Buffer<Critical> list_;
};

/// By degree. Cells that stay unpaired start the infinite bars.
using Pairing = std::vector<CriticalCells>;

/// Pairs a row with the column whose pivot it is.
inline void pair_up(bool dual, CriticalCells& rows, Cell row, CriticalCells& columns, Cell column) {
  rows[row].pairing = column | (dual ? Critical::kEndsBar : 0);
  columns[column].pairing = row | (dual ? 0 : Critical::kEndsBar);
}

/// The positions of the unpaired cells as they enter or, if `dual`, in reverse.
[[nodiscard]] Buffer<std::uint64_t> unpaired_in_order(bool dual, const CriticalCells& cells,
                                                      Monitor& monitor);

}  // namespace cofacet::detail::morse
