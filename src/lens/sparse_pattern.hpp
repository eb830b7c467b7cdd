#pragma once

#include <array>
#include <optional>
#include <vector>

#include <cofacet/core/memory.hpp>
#include <cofacet/lens/datum.hpp>

namespace cofacet::nn::detail {

/// Makes room without keeping the contents, and with some to spare if it has to grow again.
template <class Item>
Item* room(Buffer<Item>& buffer, Index count) {
  if (std::ssize(buffer) < count) {
    const Index size = buffer.empty() ? count : count + count / 4;
    buffer = Buffer<Item>();
    buffer.resize(size);
  }
  return buffer.data();
}

/// Rows are sorted by length within runs of so many: for one product, and for slices.
inline constexpr Index kOrderedRows = 240;
inline constexpr Index kSlicedRows = 1024;

/// The layout of a kernels::SlicedProduct.
struct Slices {
  std::vector<Index> starts;
  std::vector<Index> runs;  ///< The first slice of each run of kSlicedRows rows, and the end.
  std::vector<SparseIndex> rows;
  Buffer<SparseIndex> columns;
  Buffer<SparseIndex> places;  ///< Of each entry among the matrix's own, or -1 for padding.
};

/// Compressed sparse rows without values, and what products derive from them when they need it.
struct SparseRows {
  Buffer<SparseIndex> starts, columns;
  Buffer<SparseIndex> places;  ///< For a transpose, of each entry among the matrix's own.

  /// kernels::SparseProduct::order.
  const SparseIndex* order(Index rows);
  /// The row of each entry.
  const SparseIndex* entry_rows(Index rows);
  const Slices& slices(Index rows);
  /// Call it when the rows have changed.
  void forget();

 private:
  Buffer<SparseIndex> order_, entry_rows_;
  bool has_order_ = false;
  bool has_entry_rows_ = false;
  std::optional<Slices> slices_;
};

/// Where the entries of a sparse matrix are.
struct SparsePattern : SparseRows {
  SparseRows& transposed(const ValueShape& shape);
  void forget_all();

 private:
  SparseRows transposed_;
  bool has_transpose_ = false;
};

/// Writes each segment's number in its range of `ids`.
void number_segments(const SparseIndex* offsets, Index count, SparseIndex* ids);

}  // namespace cofacet::nn::detail
