#include <cofacet/metric/subspace.hpp>

#include <algorithm>
#include <numeric>

#include <cofacet/metric/landmarks.hpp>

namespace cofacet {

MetricSpace subspace(const MetricSpace& space, std::span<const Index> rows, Monitor& monitor) {
  if (std::ssize(rows) == size_of(space)) return space;
  const auto* graph = std::get_if<DistanceGraph>(&space);
  if (graph == nullptr) return select_rows(space, rows);
  Buffer<WeightedEdge> edges;
  for (Vertex u = 0; u < rows.size(); ++u) {
    Index entry = graph->first_entry(rows[u]);
    for (const Vertex other : graph->neighbours(rows[u])) {
      const double length = graph->length(entry++);
      const auto found = std::ranges::lower_bound(rows.subspan(u + 1), other);
      if (found == rows.end() || *found != other) continue;
      edges.push_back({u, static_cast<Vertex>(found - rows.begin()), length});
    }
    monitor.poll();
  }
  std::vector<Vertex> layout(rows.size());
  std::iota(layout.begin(), layout.end(), Vertex{0});
  return DistanceGraph::from_edges(layout, {&edges, 1}, monitor);
}

}  // namespace cofacet
