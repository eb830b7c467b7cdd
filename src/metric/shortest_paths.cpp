#include <cofacet/metric/shortest_paths.hpp>

#include <functional>
#include <limits>
#include <queue>
#include <utility>

#include <cofacet/core/errors.hpp>

namespace cofacet {

std::vector<double> shortest_paths(const DistanceGraph& graph, Index source, Monitor& monitor) {
  if (source < 0 || source >= graph.size()) {
    reject("shortest_paths: source must be below the ", graph.size(), " vertices, got ", source,
           ".");
  }
  std::vector<double> lengths(graph.size(), std::numeric_limits<double>::infinity());
  using Arrival = std::pair<double, Index>;
  std::priority_queue<Arrival, std::vector<Arrival>, std::greater<>> frontier;
  lengths[source] = 0;
  frontier.emplace(0, source);
  for (Index visits = 0; !frontier.empty(); ++visits) {
    if (visits % 1024 == 0) monitor.poll();
    const auto [length, vertex] = frontier.top();
    frontier.pop();
    if (length > lengths[vertex]) continue;
    Index entry = graph.first_entry(vertex);
    for (const Vertex next : graph.neighbours(vertex)) {
      const double through = length + graph.length(entry++);
      if (through >= lengths[next]) continue;
      lengths[next] = through;
      frontier.emplace(through, next);
    }
  }
  return lengths;
}

}  // namespace cofacet
