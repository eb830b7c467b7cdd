#pragma once

#include <span>
#include <vector>

#include "homology/morse/column.hpp"

namespace cofacet::detail::morse {

/// A column that is stored whole, by the ranks of its critical rows.
struct StoredColumn {
  Term* terms;
  std::uint32_t size;
};

/// Finds the pivots of columns that come in order. A row that is a pivot equals a sum of earlier
/// rows; whenever such a sum is used, it is rewritten in the rows that are still free, much as
/// union-find compresses a path. So no column is ever longer than a Betti number (the retrospective
/// reduction of Bauer, Masood, Giunti, Houry, Kerber and Rathod).
class Substitution {
 public:
  Substitution(Index rows, PrimeField field, Monitor& monitor);

  /// Returns the pivot, or kNoCell. The column's terms are overwritten, and must outlive this.
  [[nodiscard]] Cell add(StoredColumn column);

 private:
  struct Sum {
    Term* terms = nullptr;
    std::uint32_t size = 0;
    Cell checked = 0;  // The last column during which it was found to hold only free rows.
    [[nodiscard]] std::span<Term> span() const { return {terms, size}; }
  };

  [[nodiscard]] bool is_pivot(Cell row) const { return pivots_[row]; }
  void bring_up_to_date(Cell row);
  void substitute(Sum& sum);
  void accumulate(Cell row, Coefficient coefficient);

  PrimeField field_;
  Monitor& monitor_;
  Cell now_ = 0;
  Index work_ = 0;
  std::vector<bool> pivots_;
  Buffer<Sum> sums_;  // By row, and then the current column.
  Buffer<std::uint16_t> totals_;
  std::vector<Cell> touched_;
  std::vector<Cell> stack_;
  std::vector<Buffer<Term>> pages_;
};

}  // namespace cofacet::detail::morse
