#pragma once

#include <algorithm>

#include "homology/rips/edge_filtration.hpp"

namespace cofacet::detail {

/// Critical cells, grouped by the edge with which they enter.
class CriticalCells {
 public:
  /// One edge's cells lie in a row, each as its number of picks and then the picks.
  struct Group {
    Edge edge;
    std::uint32_t step;  ///< The edge's place in the walk that found it.
    Index begin;
    Index end;
  };

  [[nodiscard]] std::span<const Group> groups() const { return groups_; }

  void clear() {
    groups_.clear();
    records_.clear();
  }
  [[nodiscard]] Index record_count() const { return std::ssize(records_); }

  void add(Edge edge, Index step, std::span<const Vertex> picks) {
    if (groups_.empty() || groups_.back().edge != edge) {
      groups_.push_back({edge, static_cast<std::uint32_t>(step), record_count(), 0});
    }
    records_.push_back(static_cast<Vertex>(picks.size()));
    for (const Vertex pick : picks) records_.push_back(pick);
    groups_.back().end = record_count();
  }

  /// Copies a group of another list to the end of this one.
  void append(const CriticalCells& from, Group group) {
    groups_.push_back({group.edge, 0, record_count(), record_count() + group.end - group.begin});
    for (Index at = group.begin; at < group.end; ++at) records_.push_back(from.records_[at]);
  }

  /// Removes the edge's cells, if it is the last to have any.
  void retract(Edge edge) {
    if (groups_.empty() || groups_.back().edge != edge) return;
    records_.resize(groups_.back().begin);
    groups_.pop_back();
  }

  struct Cell {
    std::span<const Vertex> picks;
    Index place;  ///< Below `record_count()`, and another for each cell.
  };

  /// Calls `visit(cell)` for a group's cells of one dimension.
  template <class Visit>
  void for_each(const Group& group, int dimension, const Visit& visit) const {
    for (Index at = group.begin; at < group.end; at += 1 + records_[at]) {
      if (Index{records_[at]} + 1 == dimension)
        visit(Cell{{records_.data() + at + 1, records_[at]}, at});
    }
  }

 private:
  Buffer<Group> groups_;
  Buffer<Vertex> records_;
};

/// The groups of all the lists in the order of their edges, as a run of short lists.
[[nodiscard]] std::vector<CriticalCells> sort_cells(const EdgeFiltration& filtration,
                                                    std::span<const CriticalCells> lists,
                                                    Monitor& monitor);

}  // namespace cofacet::detail
