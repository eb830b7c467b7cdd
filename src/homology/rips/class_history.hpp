#pragma once

#include "homology/rips/class_sums.hpp"
#include "homology/rips/edge_filtration.hpp"

namespace cofacet::detail {

/// Every class of one degree: the cell that started it, and how it ended.
class alignas(64) ClassHistory {
 public:
  /// The boundary of the ending cell had the label `pivot` times (class - row), so from then on the
  /// class stands for its row, a combination of older classes that were alive.
  struct Ending {
    ClassId id;
    Edge edge;
    Coefficient pivot;
    Index row_end;
  };

  explicit ClassHistory(int degree) : degree_(degree) {}

  [[nodiscard]] int degree() const { return degree_; }
  [[nodiscard]] ClassId size() const { return static_cast<ClassId>(births_.size()); }
  [[nodiscard]] ClassId ended() const { return static_cast<ClassId>(endings_.size()); }

  [[nodiscard]] Edge birth(ClassId id) const { return births_[id]; }
  [[nodiscard]] Simplex birth_cell(ClassId id) const {
    return std::span(birth_cells_).subspan(Index{id} * (degree_ + 1), degree_ + 1);
  }

  /// How many classes ended before this one, or kNoClass if it has not ended.
  [[nodiscard]] ClassId turn(ClassId id) const { return turns_[id]; }
  [[nodiscard]] const Ending& ending(ClassId turn) const { return endings_[turn]; }
  [[nodiscard]] Simplex ending_cell(ClassId turn) const {
    return std::span(ending_cells_).subspan(Index{turn} * (degree_ + 2), degree_ + 2);
  }
  /// Empty for kNoClass.
  [[nodiscard]] Terms row(ClassId turn) const {
    if (turn == kNoClass) return {};
    return {rows_.data() + (turn == 0 ? 0 : endings_[turn - 1].row_end),
            rows_.data() + endings_[turn].row_end};
  }

  ClassId start(Simplex cell, Edge edge) {
    if (size() == kNoClass - 1) throw std::bad_alloc();
    births_.push_back(edge);
    turns_.push_back(kNoClass);
    birth_cells_.insert(birth_cells_.end(), cell.begin(), cell.end());
    return size() - 1;
  }

  void end(ClassId id, Simplex cell, Edge edge, Coefficient pivot, Terms row) {
    turns_[id] = ended();
    ending_cells_.insert(ending_cells_.end(), cell.begin(), cell.end());
    rows_.insert(rows_.end(), row.begin(), row.end());
    endings_.push_back({id, edge, pivot, std::ssize(rows_)});
  }

  /// The class that a critical cell started, or kNoClass. `last` is the cell's edge.
  [[nodiscard]] ClassId find(Simplex cell, Edge last, const EdgeFiltration& filtration) const {
    const auto first = std::ranges::lower_bound(
        births_, last, [&](Edge a, Edge b) { return filtration.before(a, b); });
    for (auto id = static_cast<ClassId>(first - births_.begin());
         id < size() && births_[id] == last; ++id) {
      if (std::ranges::equal(birth_cell(id), cell)) return id;
    }
    return kNoClass;
  }

 private:
  int degree_;
  Buffer<Edge> births_;
  Buffer<Vertex> birth_cells_;
  Buffer<ClassId> turns_;
  Buffer<Ending> endings_;
  Buffer<Vertex> ending_cells_;
  Buffer<Term> rows_;
};

}  // namespace cofacet::detail
