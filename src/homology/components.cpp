#include "homology/components.hpp"

#include <algorithm>
#include <limits>

#include <cofacet/core/union_find.hpp>
#include <cofacet/homology/significance.hpp>

namespace cofacet::detail {

Components::Components(Index rows, std::vector<WeightedEdge> forest)
    : rows_(rows), forest_(std::move(forest)), next_(rows, kNoVertex) {
  struct Run {
    Vertex size;
    Vertex last;
  };
  UnionFind sets(rows);
  Buffer<Run> runs(rows);
  for (Vertex row = 0; row < rows; ++row) runs[row] = {1, row};
  bars_.reserve(rows);
  for (Index i = 0; i < std::ssize(forest_); ++i) {
    const auto [elder, younger] = std::minmax({sets.find(forest_[i].u), sets.find(forest_[i].v)});
    if (forest_[i].length > 0) bars_.push_back({younger, elder, i, runs[younger].size});
    next_[runs[elder].last] = younger;
    runs[elder] = {runs[elder].size + runs[younger].size, runs[younger].last};
    sets.join(elder, younger);
  }
  for (auto row = static_cast<Vertex>(rows); row-- > 0;) {
    if (sets.find(row) == row) bars_.push_back({row, kNoVertex, -1, runs[row].size});
  }
  std::ranges::reverse(bars_);
}

std::vector<Bar> Components::bars() const {
  std::vector<Bar> bars(bars_.size());
  std::ranges::transform(bars_, bars.begin(), [&](const Component& bar) {
    const bool ends = bar.absorbed_by != kNoVertex;
    return Bar{0, ends ? forest_[bar.edge].length : std::numeric_limits<double>::infinity()};
  });
  return bars;
}

Diagram Components::diagram() const {
  const std::vector<bool> gaps = significant_gaps(forest_, std::vector<Index>(rows_, 1));
  Diagram diagram;
  diagram.bars = bars();
  for (const Component& bar : bars_) {
    const bool ends = bar.absorbed_by != kNoVertex;
    if (ends ? gaps[bar.edge] : bar.size >= std::min(smallest_piece(rows_), rows_)) {
      diagram.significant.push_back(std::ssize(diagram.birth_simplices));
    }
    diagram.birth_simplices.push_back(bar.name);
    if (ends) {
      const auto [u, v, length] = forest_[bar.edge];
      diagram.death_simplices.insert(diagram.death_simplices.end(), {u, v});
    } else {
      diagram.death_simplices.insert(diagram.death_simplices.end(), {-1, -1});
    }
  }
  return diagram;
}

Chain Components::cycle(Index bar, PrimeField field) const {
  const Component& component = bars_[bar];
  if (component.absorbed_by == kNoVertex) return {{component.name}, {1}};
  return {{component.absorbed_by, component.name}, {field.negate(1), 1}};
}

Chain Components::cocycle(Index bar) const {
  Chain chain;
  for (Vertex row = bars_[bar].name; std::ssize(chain.simplices) < bars_[bar].size;
       row = next_[row]) {
    chain.simplices.push_back(row);
  }
  chain.coefficients.assign(chain.simplices.size(), 1);
  return chain;
}

}  // namespace cofacet::detail
