#pragma once

// Rips persistence by listing every simplex and reducing the boundary matrix.

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <vector>

#include <cofacet/homology/persistence.hpp>
#include <cofacet/metric/metric_space.hpp>

namespace cofacet::testing {

class PlainReduction {
 public:
  using Vertices = std::vector<Index>;

  PlainReduction(const MetricSpace& space, int max_dim, double threshold, Index field)
      : field_(field), bars_(max_dim + 1) {
    list_simplices(space, max_dim, threshold);
    columns_.resize(cells_.size());
    deaths_.assign(cells_.size(), kNever);
    std::vector<Index> starts;
    for (Index place = 0; place < std::ssize(cells_); ++place) {
      Column column;
      add_boundary(column, cells_[place].vertices, 1);
      reduce(column);
      if (!column.empty()) {
        deaths_[column.rbegin()->first] = cells_[place].value;
        columns_[column.rbegin()->first] = column;
      } else if (cells_[place].size <= max_dim + 1) {
        starts.push_back(place);
      }
    }
    for (const Index place : starts) {
      const Bar bar = {cells_[place].value, deaths_[place]};
      if (bar.birth < bar.death) bars_[cells_[place].size - 1].push_back(bar);
    }
    for (auto& bars : bars_) {
      std::ranges::stable_sort(bars, {}, [](const Bar& bar) { return bar.birth - bar.death; });
    }
  }

  [[nodiscard]] const std::vector<Bar>& bars(int degree) const { return bars_[degree]; }

  /// When a cycle appears and when it first bounds; NaNs if it is no cycle.
  [[nodiscard]] Bar life_of(const Chain& cycle, int degree) const {
    Column column;
    Column boundary;
    for (std::size_t i = 0; i < cycle.coefficients.size(); ++i) {
      const Vertices vertices = simplex(cycle, degree, i);
      add(column, places_.at(vertices), cycle.coefficients[i]);
      add_boundary(boundary, vertices, cycle.coefficients[i]);
    }
    if (column.empty() || !boundary.empty()) return {std::nan(""), std::nan("")};
    const double birth = cells_[column.rbegin()->first].value;
    const double death = reduce(column);
    return {birth, column.empty() ? death : kNever};
  }

  /// Whether it vanishes on the boundary of every simplex below `scale`, and is 1 on `cycle`.
  [[nodiscard]] bool is_dual(const Chain& cocycle, const Chain& cycle, int degree,
                             double scale) const {
    std::vector<Index> values(cells_.size());
    for (std::size_t i = 0; i < cocycle.coefficients.size(); ++i) {
      values[places_.at(simplex(cocycle, degree, i))] = cocycle.coefficients[i];
    }
    for (const Cell& cell : cells_) {
      if (cell.size != degree + 2 || cell.value >= scale) continue;
      Column boundary;
      add_boundary(boundary, cell.vertices, 1);
      Index total = 0;
      for (const auto& [place, times] : boundary) total += times * values[place];
      if (total % field_ != 0) return false;
    }
    Index total = 0;
    for (std::size_t i = 0; i < cycle.coefficients.size(); ++i) {
      total += cycle.coefficients[i] * values[places_.at(simplex(cycle, degree, i))];
    }
    return total % field_ == 1;
  }

 private:
  using Column = std::map<Index, Index>;
  static constexpr double kNever = std::numeric_limits<double>::infinity();

  struct Cell {
    double value;
    int size;
    Vertices vertices;
  };

  static Vertices simplex(const Chain& chain, int degree, std::size_t i) {
    const auto begin = chain.simplices.begin() + static_cast<Index>(i) * (degree + 1);
    return {begin, begin + degree + 1};
  }

  void list_simplices(const MetricSpace& space, int max_dim, double threshold) {
    for (Index v = 0; v < size_of(space); ++v) cells_.push_back({0, 1, {v}});
    for (std::size_t i = 0; i < cells_.size() && cells_[i].size <= max_dim + 1; ++i) {
      for (Index v = cells_[i].vertices.back() + 1; v < size_of(space); ++v) {
        Cell larger = cells_[i];
        for (const Index u : larger.vertices) {
          larger.value = std::max(larger.value, distance_in(space, u, v));
        }
        larger.vertices.push_back(v);
        ++larger.size;
        if (larger.value <= threshold && larger.value < kNever) cells_.push_back(larger);
      }
    }
    std::ranges::stable_sort(cells_, {}, &Cell::value);
    for (const Cell& cell : cells_) places_.emplace(cell.vertices, places_.size());
  }

  void add(Column& column, Index place, Index times) const {
    Index& value = column[place];
    value = ((value + times) % field_ + field_) % field_;
    if (value == 0) column.erase(place);
  }

  void add_boundary(Column& column, const Vertices& vertices, Index times) const {
    for (Index i = 0; i < std::ssize(vertices) && vertices.size() > 1; ++i) {
      Vertices face = vertices;
      face.erase(face.begin() + i);
      add(column, places_.at(face), i % 2 == 0 ? times : -times);
    }
  }

  /// Returns the value of the latest simplex whose boundary it used.
  double reduce(Column& column) const {
    double latest = 0;
    while (!column.empty() && !columns_[column.rbegin()->first].empty()) {
      const auto [pivot, value] = *column.rbegin();
      const Column& other = columns_[pivot];
      Index times = 1;
      while ((value + times * other.rbegin()->second) % field_ != 0) ++times;
      for (const auto& [place, entry] : other) add(column, place, times * entry);
      latest = std::max(latest, deaths_[pivot]);
    }
    return latest;
  }

  Index field_;
  std::vector<Cell> cells_;
  std::map<Vertices, Index> places_;
  std::vector<Column> columns_;  // By pivot.
  std::vector<double> deaths_;
  std::vector<std::vector<Bar>> bars_;
};

}  // namespace cofacet::testing
