#pragma once

#include <algorithm>
#include <set>
#include <tuple>
#include <vector>

#include <cofacet/core/progress.hpp>

#include "homology/integer/rings.hpp"

namespace cofacet::detail {

/// Brings a sparse matrix to diagonal form by invertible steps on rows and columns. The pivot is a
/// smallest entry, in a short column and a short row, which keeps numbers and fill small.
template <class Ring>
class Elimination {
 public:
  using Number = typename Ring::Number;

  Elimination(SparseColumns<Number> columns, const Ring& ring)
      : ring_(ring), columns_(std::move(columns)), keys_(columns_.size()) {
    for (Index j = 0; j < std::ssize(columns_); ++j) {
      for (const auto& entry : columns_[j]) {
        if (entry.row >= rows_.size()) rows_.resize(entry.row + 1);
        rows_[entry.row].push_back(j);
      }
      enqueue(j);
    }
  }

  /// The sizes of the non-zero entries of the diagonal.
  std::vector<Number> diagonal(Monitor& monitor) {
    std::vector<Number> found;
    while (!queue_.empty()) {
      const Index j = std::get<2>(*queue_.begin());
      queue_.erase(queue_.begin());
      const Entry<Number> pivot = std::ranges::min(columns_[j], {}, [&](const auto& entry) {
        return std::pair(ring_.size(entry.value), rows_[entry.row].size());
      });
      // A remainder is smaller than the pivot, so this ends as Euclid's algorithm does.
      if (clear_row(j, pivot, monitor) && clear_column(j, pivot)) {
        found.push_back(ring_.size(pivot.value));
        columns_[j] = Column();
      }
      enqueue(j);
    }
    return found;
  }

 private:
  using Column = std::vector<Entry<Number>>;
  using Key = std::tuple<Number, std::size_t, Index>;

  void enqueue(Index j) {
    if (columns_[j].empty()) return;
    Number least = ring_.size(columns_[j][0].value);
    for (const auto& entry : columns_[j]) least = std::min(least, ring_.size(entry.value));
    keys_[j] = queue_.emplace(least, columns_[j].size(), j).first;
  }

  /// Tells whether the pivot is left alone in its row.
  bool clear_row(Index j, const Entry<Number>& pivot, Monitor& monitor) {
    std::vector<std::uint32_t> others = std::exchange(rows_[pivot.row], {});
    std::ranges::sort(others);
    others.erase(std::ranges::unique(others).begin(), others.end());
    for (const std::uint32_t other : others) {
      const auto entry =
          std::ranges::lower_bound(columns_[other], pivot.row, std::greater(), &Entry<Number>::row);
      if (other == j || entry == columns_[other].end() || entry->row != pivot.row) continue;
      monitor.poll();
      const Number times = ring_.quotient(entry->value, pivot.value);
      Number rest = entry->value;
      ring_.subtract_product(rest, times, pivot.value);
      if (rest != 0) rows_[pivot.row].push_back(other);
      queue_.erase(keys_[other]);
      subtract(other, times, columns_[j]);
      enqueue(other);
    }
    rows_[pivot.row].push_back(j);
    return rows_[pivot.row].size() == 1;
  }

  /// The same for its column. Its row is clear, so subtracting that changes nothing else.
  bool clear_column(Index j, const Entry<Number>& pivot) {
    for (auto& entry : columns_[j]) {
      if (entry.row == pivot.row) continue;
      ring_.subtract_product(entry.value, ring_.quotient(entry.value, pivot.value), pivot.value);
    }
    std::erase_if(columns_[j], [](const auto& entry) { return entry.value == 0; });
    return columns_[j].size() == 1;
  }

  void subtract(std::uint32_t j, const Number& times, const Column& other) {
    Column& column = columns_[j];
    merged_.clear();
    auto own = column.begin();
    for (const auto& [row, value] : other) {
      while (own != column.end() && own->row > row) merged_.push_back(std::move(*own++));
      const bool is_new = own == column.end() || own->row != row;
      Number sum = is_new ? Number(0) : std::move((own++)->value);
      ring_.subtract_product(sum, times, value);
      if (sum == 0) continue;
      merged_.push_back({row, std::move(sum)});
      if (is_new) rows_[row].push_back(j);
    }
    std::move(own, column.end(), std::back_inserter(merged_));
    column.assign(std::move_iterator(merged_.begin()), std::move_iterator(merged_.end()));
  }

  Ring ring_;
  SparseColumns<Number> columns_;
  /// For each row the columns that have it, among others that once had.
  std::vector<std::vector<std::uint32_t>> rows_;
  std::set<Key> queue_;
  std::vector<typename std::set<Key>::iterator> keys_;
  Column merged_;
};

}  // namespace cofacet::detail
