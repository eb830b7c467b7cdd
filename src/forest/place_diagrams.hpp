#pragma once

#include <span>
#include <utility>

#include <cofacet/forest/forest.hpp>

namespace cofacet::detail {

/// Puts the higher bars on their branches. `vertex_of(degree, row)` turns the row that names a
/// bar's birth into a vertex of the forest.
template <class VertexOf>
[[nodiscard]] Forest place_diagrams(MergeForest merges, const Persistence& persistence,
                                    const VertexOf& vertex_of, Monitor& monitor) {
  std::vector<VertexBars> higher;
  for (int k = 1; k <= persistence.max_dim(); ++k) {
    const Diagram& diagram = persistence.diagram(k);
    const Index width = diagram.birth_width > 0 ? diagram.birth_width : k + 1;
    std::vector<Index> vertices(diagram.bars.size());
    for (Index i = 0; i < std::ssize(vertices); ++i) {
      vertices[i] = vertex_of(k, std::span(diagram.birth_simplices).subspan(i * width, width));
    }
    higher.push_back({diagram.bars, std::move(vertices), diagram.significant});
  }
  Forest result = place_bars(std::move(merges), std::move(higher), monitor);
  result.field = persistence.field;
  result.error_bound = persistence.error_bound;
  return result;
}

}  // namespace cofacet::detail
