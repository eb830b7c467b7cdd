#pragma once

// Sums over cells that run on all threads, yet always add their terms in the same order.

#include <functional>
#include <span>
#include <vector>

#include <cofacet/complex/cell_lists.hpp>
#include <cofacet/linalg/sparse.hpp>

namespace cofacet::detail {

/// Covers [0, count) with ranges. `compute(begin, end, terms)` writes `width` numbers for each
/// item, on any thread; `scatter` then reads them, for one range after another. Of several errors,
/// that of the first range is thrown.
void compute_then_scatter(Index count, Index width, Monitor& monitor,
                          const std::function<void(Index, Index, double*)>& compute,
                          const std::function<void(Index, Index, const double*)>& scatter);

/// The same where nothing is left to scatter. An item costs about as much as `width` terms.
void compute_in_ranges(Index count, Index width, Monitor& monitor,
                       const std::function<void(Index, Index)>& compute);

/// Collects consecutive rows of a sparse matrix, term by term.
class RowWriter {
 public:
  void add(Cell column, double value) {
    if (count_ + kPadding >= std::ssize(term_columns_)) grow();
    term_columns_[count_] = static_cast<SparseIndex>(column);
    terms_[count_++] = value;
  }

  /// Adds up the terms of each column. Zeros are dropped, except in the column `kept`.
  void finish_row(Index kept);

  void clear();
  /// Appends its rows to the first `filled` of `matrix`, whose arrays have room for them.
  void append_to(SparseMatrix& matrix, Index filled) const;

 private:
  static constexpr Index kPadding = 8;
  void grow();
  Index merge_few(SparseIndex* columns, double* values);
  Index merge_many(SparseIndex* columns, double* values);

  Index count_ = 0;
  Index entries_ = 0;
  Buffer<SparseIndex> term_columns_;
  Buffer<double> terms_;
  Buffer<SparseIndex> ends_;
  Buffer<SparseIndex> columns_;
  Buffer<double> values_;
};

/// The matrix whose rows [begin, end) `write(begin, end, writer)` gives, in at most `terms` terms
/// in all.
[[nodiscard]] SparseMatrix build_rows(Index rows, Index cols, double terms, Monitor& monitor,
                                      const std::function<void(Index, Index, RowWriter&)>& write);

/// Dense blocks of one shape, such as the mass matrices of some simplices.
struct Blocks {
  Index count;
  Index height;
  Index width;
  /// For each block of [begin, end) in turn, writes its rows, its columns and its values by rows.
  std::function<void(Index begin, Index end, Cell* rows, Cell* cols, double* values)> fill;
};

[[nodiscard]] SparseMatrix sum_of_blocks(Index rows, Index cols, std::span<const Blocks> groups,
                                         Monitor& monitor);

}  // namespace cofacet::detail
