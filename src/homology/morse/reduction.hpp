#pragma once

#include <vector>

#include "homology/morse/column.hpp"
#include "homology/morse/merges.hpp"

namespace cofacet::detail::morse {

/// Pairs the unpaired critical k-cells with rows of the boundary matrix, by the standard reduction.
template <bool Dual, MatchedCells Cells>
class Reduction {
 public:
  Reduction(const Cells& cells, int k, Pairing& pairing, PrimeField field, Monitor& monitor)
      : cells_(cells),
        k_(k),
        rows_(pairing[Dual ? k + 1 : k - 1]),
        columns_(pairing[k]),
        field_(field),
        monitor_(monitor),
        pivots_(columns_.size()),
        wanted_(columns_.size()),
        stored_(rows_.size(), kNoCell) {}

  void run() {
    monitor_.begin("reducing", 2 * columns_.size());
    find_first_pivots();
    const Buffer<std::uint64_t> order = in_order(Dual, columns_, wanted_, monitor_);
    Working working = new_column();
    Working other = new_column();
    for (Index i = 0; i < std::ssize(order); ++i) {
      if (i % kColumnsPerTask == kColumnsPerTask - 1) monitor_.advance(kColumnsPerTask);
      const auto column = static_cast<Cell>(order[i]);
      Cell row = pivots_[column];
      if (rows_[row].is_paired()) row = reduce(column, working, other);
      if (row != kNoCell) pair_up(Dual, rows_, row, columns_, column);
    }
  }

 private:
  using Working = Column<Dual, Cells>;
  static constexpr Index kColumnsPerTask = 256;

  [[nodiscard]] Working new_column() const { return {cells_, k_, rows_, field_, monitor_}; }

  [[nodiscard]] Working::Pivot start(Cell column, Working& working) const {
    working.clear();
    working.add_boundary(columns_[column].cell, 1);
    return working.pop_pivot();
  }

  /// Most columns need no other critical one, so this is most of the work.
  void find_first_pivots() {
    parallel_ranges(columns_.size(), kColumnsPerTask, monitor_, [&](Index begin, Index end) {
      Working working = new_column();
      for (auto i = static_cast<Cell>(begin); i < end; ++i) {
        pivots_[i] = columns_[i].is_paired() ? kNoCell : start(i, working).position;
        wanted_[i] = pivots_[i] != kNoCell;
      }
      monitor_.advance(end - begin);
    });
  }

  [[nodiscard]] Cell reduce(Cell column, Working& working, Working& other) {
    auto pivot = start(column, working);
    for (; pivot.position != kNoCell; pivot = working.pop_pivot()) {
      const Critical& row = rows_[pivot.position];
      if (!row.is_paired()) {
        store(pivot, working);
        break;
      }
      if (stored_[pivot.position] == kNoCell) store(start(row.partner(), other), other);
      const Index* range = &starts_[stored_[pivot.position]];
      working.add({terms_.data() + range[0], terms_.data() + range[1]}, pivot.coefficient);
    }
    return pivot.position;
  }

  void store(Working::Pivot pivot, Working& working) {
    working.take_rest(pivot, rest_);
    stored_[pivot.position] = static_cast<Cell>(starts_.size() - 1);
    terms_.insert(terms_.end(), rest_.begin(), rest_.end());
    starts_.push_back(std::ssize(terms_));
  }

  const Cells& cells_;
  int k_;
  CriticalCells& rows_;
  CriticalCells& columns_;
  PrimeField field_;
  Monitor& monitor_;
  Buffer<Cell> pivots_;
  Buffer<std::uint8_t> wanted_;
  Buffer<Cell> stored_;  // For each row, where `starts_` has the rest of its column.
  Buffer<Index> starts_ = {0};
  Buffer<Term> terms_;
  std::vector<Term> rest_;
};

/// The persistence pairs of the critical cells, complete for the bars up to degree `max_dim`.
template <MatchedCells Cells>
[[nodiscard]] Pairing pair_cells(const Cells& cells, int max_dim, PrimeField field,
                                 Monitor& monitor) {
  const int top = cells.top();
  // The top pairs are worth finding also if they only clear the columns one degree down.
  const bool dual = top >= 2 && max_dim >= std::max(1, top - 2) && cells.has_dual_graph();
  Pairing pairing;
  for (int k = 0; k <= (dual ? top : std::min(top, max_dim + 1)); ++k) {
    pairing.emplace_back(cells, k, monitor);
  }
  if (dual) pair_by_merging<true>(cells, pairing, field.prime() != 2, monitor);
  if (top >= 1) pair_by_merging<false>(cells, pairing, false, monitor);
  for (int k = 1; k <= max_dim && k < (dual ? top - 1 : top); ++k) {
    // Columns that reduce to zero are the slow ones, so take the side with fewer columns.
    const Index lower = pairing[k].count_unpaired();
    const Index upper = pairing[k + 1].count_unpaired();
    if (lower == 0 || upper == 0) continue;
    if (upper <= lower) {
      Reduction<false, Cells>(cells, k + 1, pairing, field, monitor).run();
    } else {
      Reduction<true, Cells>(cells, k, pairing, field, monitor).run();
    }
  }
  return pairing;
}

}  // namespace cofacet::detail::morse
