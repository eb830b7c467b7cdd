#include "homology/components.hpp"

#include <algorithm>
#include <limits>

#include <cofacet/core/union_find.hpp>
#include <cofacet/homology/significance.hpp>

namespace cofacet::detail {

Components::Components(Index rows, std::vector<WeightedEdge> forest)
    : rows_(rows), forest_(std::move(forest)) {
  UnionFind sets(rows);
  std::vector<Index> sizes(rows, 1);
  for (Index i = 0; i < std::ssize(forest_); ++i) {
    const auto [elder, younger] = std::minmax({sets.find(forest_[i].u), sets.find(forest_[i].v)});
    if (forest_[i].length > 0) bars_.push_back({younger, elder, i, sizes[younger]});
    sizes[elder] += sizes[younger];
    sets.join(elder, younger);
  }
  for (auto row = static_cast<Vertex>(rows); row-- > 0;) {
    if (sets.find(row) == row) bars_.push_back({row, kNoVertex, std::ssize(forest_), sizes[row]});
  }
  std::ranges::reverse(bars_);
}

Diagram Components::diagram() const {
  const std::vector<bool> gaps = significant_gaps(forest_, std::vector<Index>(rows_, 1));
  Diagram diagram;
  for (const Component& bar : bars_) {
    const bool ends = bar.absorbed_by != kNoVertex;
    if (ends ? gaps[bar.edges_before] : bar.size >= std::min(smallest_piece(rows_), rows_)) {
      diagram.significant.push_back(std::ssize(diagram.bars));
    }
    diagram.birth_simplices.push_back(bar.name);
    if (ends) {
      const auto [u, v, length] = forest_[bar.edges_before];
      diagram.bars.push_back({0, length});
      diagram.death_simplices.insert(diagram.death_simplices.end(), {u, v});
    } else {
      diagram.bars.push_back({0, std::numeric_limits<double>::infinity()});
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
  UnionFind sets(rows_);
  for (Index i = 0; i < bars_[bar].edges_before; ++i) sets.join(forest_[i].u, forest_[i].v);
  Chain chain;
  for (Vertex row = 0; row < rows_; ++row) {
    if (sets.find(row) == bars_[bar].name) chain.simplices.push_back(row);
  }
  chain.coefficients.assign(chain.simplices.size(), 1);
  return chain;
}

}  // namespace cofacet::detail
