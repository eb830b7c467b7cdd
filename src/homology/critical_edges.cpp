#include <cofacet/homology/critical_edges.hpp>

#include <cmath>

#include <cofacet/homology/rips.hpp>
#include <cofacet/metric/spanning_tree.hpp>

namespace cofacet {
namespace {

WeightedEdge longest_edge(const MetricSpace& space, std::span<const Index> simplex) {
  WeightedEdge longest{static_cast<Vertex>(simplex[0]), static_cast<Vertex>(simplex[0]), 0};
  for (std::size_t i = 1; i < simplex.size(); ++i) {
    for (std::size_t j = 0; j < i; ++j) {
      const double length = distance_in(space, simplex[j], simplex[i]);
      if (length <= longest.length) continue;
      longest = {static_cast<Vertex>(simplex[j]), static_cast<Vertex>(simplex[i]), length};
    }
  }
  return longest;
}

}  // namespace

CriticalBars critical_bars(const MetricSpace& space, const Diagram& diagram, Index degree) {
  CriticalBars critical{diagram.bars, {}, {}};
  for (Index i = 0; i < std::ssize(diagram.bars); ++i) {
    const auto edge_of = [&](std::span<const Index> simplices, Index width) {
      return longest_edge(space, simplices.subspan(i * width, width));
    };
    const bool dies = std::isfinite(diagram.bars[i].death);
    critical.births.push_back(edge_of(diagram.birth_simplices, degree + 1));
    critical.deaths.push_back(dies ? edge_of(diagram.death_simplices, degree + 2) : WeightedEdge{});
  }
  return critical;
}

std::vector<WeightedEdge> critical_edges(const MetricSpace& space, Index max_dim,
                                         Monitor& monitor) {
  // The barcode would leave out the edges of length 0, which keep copies together.
  std::vector<WeightedEdge> edges = spanning_forest(space, monitor);
  if (max_dim == 0) return edges;
  const Persistence persistence = rips(space, {.max_dim = max_dim}, monitor);
  for (Index degree = 1; degree <= max_dim; ++degree) {
    const CriticalBars critical = critical_bars(space, persistence.diagrams[degree], degree);
    for (std::size_t i = 0; i < critical.bars.size(); ++i) {
      if (std::isinf(critical.bars[i].death)) continue;
      edges.insert(edges.end(), {critical.births[i], critical.deaths[i]});
    }
  }
  return edges;
}

}  // namespace cofacet
