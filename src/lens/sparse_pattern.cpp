#include "lens/sparse_pattern.hpp"

#include <algorithm>
#include <numeric>
#include <span>
#include <utility>

#include <cofacet/kernels/lens.hpp>

namespace cofacet::nn::detail {
namespace {

using kernels::kSliceRows;

constexpr SparseIndex kLongestCounted = 127;

/// Lists the rows [first, end) by falling length, by counting. The longest are left unsorted.
void sort_by_length(const SparseIndex* starts, Index first, Index end, SparseIndex* order) {
  const auto rank = [&](Index row) {
    return kLongestCounted - std::min(starts[row + 1] - starts[row], kLongestCounted);
  };
  std::array<SparseIndex, kLongestCounted + 2> places{};
  for (Index row = first; row < end; ++row) ++places[rank(row) + 1];
  std::partial_sum(places.begin(), places.end(), places.begin());
  for (Index row = first; row < end; ++row) {
    order[places[rank(row)]++] = static_cast<SparseIndex>(row);
  }
}

/// Appends the slices of the rows [first, end), without their entries.
void plan_slices(const SparseIndex* starts, Index first, Index end, Slices& slices) {
  const auto length = [&](SparseIndex row) -> Index { return starts[row + 1] - starts[row]; };
  std::array<SparseIndex, kSlicedRows> order;
  sort_by_length(starts, first, end, order.data());
  std::span<SparseIndex> rest(order.data(), end - first);
  const auto is_long = [&](SparseIndex row) { return length(row) >= kLongestCounted; };
  std::stable_sort(rest.begin(), std::ranges::partition_point(rest, is_long),
                   [&](SparseIndex a, SparseIndex b) { return length(a) > length(b); });
  while (!rest.empty()) {
    // Padding repeats a column of its own row, lest another's NaN reach it. Empty rows have none.
    const Index longest = length(rest[0]);
    Index count = 0;
    Index entries = 0;
    while (count < std::min(kSliceRows, std::ssize(rest)) &&
           (longest == 0 || length(rest[count]) > 0)) {
      entries += length(rest[count++]);
    }
    const bool alone = 3 * kSliceRows * longest > 4 * entries + 256;
    if (alone) count = 1;
    slices.rows.insert(slices.rows.end(), rest.begin(), rest.begin() + count);
    slices.rows.insert(slices.rows.end(), kSliceRows - count, alone ? kernels::kSharedRow : -1);
    slices.starts.push_back(slices.starts.back() +
                            kSliceRows * (alone ? ceil_div(longest, kSliceRows) : longest));
    rest = rest.subspan(count);
  }
}

void fill_slice(const SparseRows& matrix, Index slice, Slices& slices) {
  const SparseIndex* rows = slices.rows.data() + slice * kSliceRows;
  const Index lanes = rows[1] == kernels::kSharedRow ? 1 : kSliceRows;
  for (Index lane = 0; lane < lanes; ++lane) {
    const SparseIndex row = rows[rows[lane] < 0 ? 0 : lane];
    const SparseIndex end = matrix.starts[row + 1];
    Index k = rows[lane] < 0 ? end : matrix.starts[row];
    for (Index to = slices.starts[slice] + lane; to < slices.starts[slice + 1]; to += lanes, ++k) {
      slices.columns[to] = matrix.columns[std::min<Index>(k, end - 1)];
      slices.places[to] = k >= end                ? -1
                          : matrix.places.empty() ? static_cast<SparseIndex>(k)
                                                  : matrix.places[k];
    }
  }
}

}  // namespace

const SparseIndex* SparseRows::order(Index rows) {
  if (has_order_) return order_.data();
  room(order_, rows);
  for (Index first = 0; first < rows; first += kOrderedRows) {
    sort_by_length(starts.data(), first, std::min(rows, first + kOrderedRows), &order_[first]);
  }
  has_order_ = true;
  return order_.data();
}

const SparseIndex* SparseRows::entry_rows(Index rows) {
  if (!has_entry_rows_) number_segments(starts.data(), rows, room(entry_rows_, starts[rows]));
  has_entry_rows_ = true;
  return entry_rows_.data();
}

const Slices& SparseRows::slices(Index rows) {
  if (slices_) return *slices_;
  Slices slices;
  slices.starts = slices.runs = {0};
  for (Index first = 0; first < rows; first += kSlicedRows) {
    plan_slices(starts.data(), first, std::min(rows, first + kSlicedRows), slices);
    slices.runs.push_back(std::ssize(slices.starts) - 1);
  }
  slices.columns.resize(slices.starts.back());
  slices.places.resize(slices.starts.back());
  for (Index slice = 0; slice < slices.runs.back(); ++slice) fill_slice(*this, slice, slices);
  return slices_.emplace(std::move(slices));
}

void SparseRows::forget() {
  has_order_ = has_entry_rows_ = false;
  slices_.reset();
}

SparseRows& SparsePattern::transposed(const ValueShape& shape) {
  if (has_transpose_) return transposed_;
  SparseIndex* next = room(transposed_.starts, shape.cols + 2);
  SparseIndex* rows = room(transposed_.columns, shape.entries);
  SparseIndex* from = room(transposed_.places, shape.entries);
  std::fill_n(next, shape.cols + 2, 0);
  for (Index k = 0; k < shape.entries; ++k) ++next[columns[k] + 2];
  std::partial_sum(next, next + shape.cols + 2, next);
  for (SparseIndex row = 0; row < shape.rows; ++row) {
    for (SparseIndex k = starts[row], end = starts[row + 1]; k < end; ++k) {
      const SparseIndex to = next[columns[k] + 1]++;
      rows[to] = row;
      from[to] = k;
    }
  }
  has_transpose_ = true;
  return transposed_;
}

void SparsePattern::forget_all() {
  forget();
  transposed_.forget();
  has_transpose_ = false;
}

void number_segments(const SparseIndex* offsets, Index count, SparseIndex* ids) {
  for (SparseIndex g = 0; g < count; ++g) std::fill(ids + offsets[g], ids + offsets[g + 1], g);
}

}  // namespace cofacet::nn::detail
