#include <cofacet/metric/spanning_tree.hpp>

#include <bit>
#include <tuple>

#include <cofacet/core/errors.hpp>
#include <cofacet/core/sort.hpp>

#include "boruvka.hpp"

namespace cofacet {
namespace detail::spanning {
namespace {

/// For stored distances: `for_each_edge(u, visit)` calls `visit(v, length)`.
template <class Form, class Edges>
std::vector<WeightedEdge> scanned_forest(const Form& form, std::span<const double> floors,
                                         const Edges& for_each_edge, Monitor& monitor) {
  const Index n = form.size();
  Buffer<Vertex> shortlists(n * kShortlist, kNoVertex);
  Buffer<Exit> exits(n);
  // Lists the nearest vertices in other components afresh.
  const auto scan = [&](const Round& round, Vertex u) {
    Vertex* near = &shortlists[u * kShortlist];
    std::fill_n(near, kShortlist, kNoVertex);
    std::array<double, kShortlist> lengths;
    lengths.fill(kUnreached);
    for_each_edge(u, [&](Vertex v, double length) {
      if (length >= lengths.back() || round.component[v] == round.component[u]) return;
      length = raised(length, floors, u, v);
      for (Index k = 0; k < kShortlist; ++k) {
        if (length >= lengths[k]) continue;
        std::swap(length, lengths[k]);
        std::swap(v, near[k]);
      }
    });
    exits[u] = {.length = lengths[0], .least = lengths.back(), .to = near[0]};
  };
  const auto search = [&](const Round& round) {
    parallel_ranges(n, 64, monitor, [&](Index begin, Index end) {
      for (auto u = static_cast<Vertex>(begin); u < end; ++u) {
        if (round.in_doubt(u)) scan(round, u);
      }
    });
  };
  const auto length = [&](Vertex u, Vertex v) { return raised(form.distance(u, v), floors, u, v); };
  return boruvka(shortlists, exits, length, search, monitor);
}

std::vector<WeightedEdge> forest_of(const DistanceMatrix& matrix, std::span<const double> floors,
                                    Monitor& monitor) {
  const auto for_each_edge = [&](Vertex u, const auto& visit) {
    for (Vertex v = 0; v < matrix.size(); ++v) visit(v, matrix.distance(u, v));
  };
  return scanned_forest(matrix, floors, for_each_edge, monitor);
}

std::vector<WeightedEdge> forest_of(const DistanceGraph& graph, std::span<const double> floors,
                                    Monitor& monitor) {
  const auto for_each_edge = [&](Vertex u, const auto& visit) {
    Index entry = graph.first_entry(u);
    for (const Vertex v : graph.neighbours(u)) visit(v, graph.length(entry++));
  };
  return scanned_forest(graph, floors, for_each_edge, monitor);
}

std::vector<WeightedEdge> forest_of(const PointCloud& cloud, std::span<const double> floors,
                                    Monitor& monitor) {
  return tree_of_points(cloud, floors, monitor);
}

/// By length, and then by their ends.
std::vector<WeightedEdge> sorted(std::span<const WeightedEdge> edges, Monitor& monitor) {
  Buffer<std::uint64_t> words(edges.size());
  for (std::uint32_t i = 0; i < edges.size(); ++i) {
    words[i] = make_word(high_half(std::bit_cast<std::uint64_t>(edges[i].length + 0.0)), i);
  }
  Buffer<std::uint64_t> scratch;
  sort_words(words, scratch, monitor);
  std::vector<WeightedEdge> result(edges.size());
  std::ranges::transform(words, result.begin(), [&](std::uint64_t word) {
    const auto [u, v, length] = edges[low_half(word)];
    return WeightedEdge{std::min(u, v), std::max(u, v), length};
  });
  const auto order = [](const WeightedEdge& edge) { return std::tie(edge.length, edge.u, edge.v); };
  for (std::size_t begin = 0, end = 1; begin < words.size(); begin = end++) {
    while (end < words.size() && high_half(words[end]) == high_half(words[begin])) ++end;
    if (end > begin + 1) std::ranges::sort(&result[begin], result.data() + end, {}, order);
  }
  return result;
}

}  // namespace
}  // namespace detail::spanning

std::vector<WeightedEdge> spanning_forest(const MetricSpace& space, Monitor& monitor) {
  return spanning_forest(space, {}, monitor);
}

std::vector<WeightedEdge> spanning_forest(const MetricSpace& space, std::span<const double> floors,
                                          Monitor& monitor) {
  if (!floors.empty() && std::ssize(floors) != size_of(space)) {
    reject("floors must have one value for each of ", size_of(space), " rows, got ", floors.size(),
           ".");
  }
  const auto bad = std::ranges::find_if(floors, [](double floor) { return !(floor >= 0); });
  if (bad != floors.end())
    reject("floors[", bad - floors.begin(), "] must be >= 0, got ", *bad, ".");
  const auto forest_of = [&](const auto& form) {
    return detail::spanning::forest_of(form, floors, monitor);
  };
  return detail::spanning::sorted(std::visit(forest_of, space), monitor);
}

}  // namespace cofacet
