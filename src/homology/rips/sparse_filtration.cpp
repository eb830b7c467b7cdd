#include "homology/rips/sparse_filtration.hpp"

#include <atomic>
#include <limits>

#include <cofacet/core/random.hpp>
#include <cofacet/core/threads.hpp>
#include <cofacet/metric/radius_graph.hpp>
#include <cofacet/metric/typical_distance.hpp>

namespace cofacet::detail {

SparseFiltration::SparseFiltration(const MetricSpace& space, std::vector<Index> rows,
                                   double threshold, Monitor& monitor)
    : EdgeFiltration(std::move(rows)),
      graph_(radius_graph(space, threshold, rows_, monitor)),
      keys_(2 * graph_.edge_count()),
      apexes_(keys_.size()) {
  const auto lengths = graph_.lengths();
  const double typical =
      typical_distance(std::ssize(lengths), [&](Index entry) { return lengths[entry]; });
  std::atomic<bool> exact = true;
  parallel_ranges(std::ssize(keys_), 1 << 18, monitor, [&](Index begin, Index end) {
    if (!kernels::active().quantize(&lengths[begin], end - begin, typical,
                                    std::numeric_limits<double>::max(), &keys_[begin])) {
      exact = false;
    }
  });
  exact_keys_ = exact;
}

Key SparseFiltration::key(Vertex u, Vertex v) const {
  const Index entry = graph_.find(u, v);
  return entry < 0 ? kAbsent : keys_[entry];
}

Vertex SparseFiltration::apex(Vertex u, Vertex v) const { return apexes_[graph_.find(u, v)]; }

void SparseFiltration::set_apex(Vertex u, Vertex v, Vertex apex) {
  apexes_[graph_.find(u, v)] = apex;
}

Vertex SparseFiltration::next_common(std::span<const Vertex> clique, Vertex from, Edge now) const {
  const Vertex lead =
      std::ranges::min(clique, {}, [&](Vertex member) { return graph_.neighbours(member).size(); });
  const auto row = graph_.neighbours(lead);
  for (auto next = row.begin() + graph_.count_below(lead, from); next != row.end(); ++next) {
    const Key key = keys_[graph_.first_entry(lead) + (next - row.begin())];
    if (!before({key, std::min(lead, *next), std::max(lead, *next)}, now)) continue;
    const auto joined = [&](Vertex member) {
      return member == lead || before(edge(member, *next), now);
    };
    if (std::all_of(clique.rbegin(), clique.rend(), joined)) return *next;
  }
  return kNoVertex;
}

void SparseFiltration::collect(Vertex u, Key low, Key high, Buffer<std::uint64_t>& edges) const {
  const auto row = graph_.neighbours(u);
  const Key* keys = keys_.data() + graph_.first_entry(u);
  std::size_t size = edges.size();
  edges.resize(size + row.size());
  for (Index i = graph_.count_below(u, u); i < std::ssize(row); ++i) {
    edges[size] = pack_edge(keys[i], u, row[i]);
    size += static_cast<std::size_t>(keys[i] - low <= high - low);
  }
  edges.resize(size);
}

EdgeFiltration::KeySample SparseFiltration::sample_keys() const {
  Random random(0);
  return sample_of(graph_.edge_count(), [&] {
    return keys_.empty() ? kAbsent : keys_[random.below(std::ssize(keys_))];
  });
}

}  // namespace cofacet::detail
