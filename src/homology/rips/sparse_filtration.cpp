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
      neighbours_(graph_.ends().data()),
      spacing_((std::uint64_t{1} << 63) / size()),
      slots_(2 * graph_.edge_count()) {
  const auto lengths = graph_.lengths();
  const double typical =
      typical_distance(std::ssize(lengths), [&](Index entry) { return lengths[entry]; });
  std::atomic<bool> exact = true;
  parallel_ranges(std::ssize(slots_), 1 << 16, monitor, [&](Index begin, Index end) {
    Buffer<Key> keys(end - begin);
    if (!kernels::active().quantize(&lengths[begin], end - begin, typical,
                                    std::numeric_limits<double>::max(), keys.data())) {
      exact = false;
    }
    std::ranges::transform(keys, &slots_[begin], [](Key key) { return Slot{key, kNoVertex}; });
  });
  exact_keys_ = exact;
}

Key SparseFiltration::key(Vertex u, Vertex v) const {
  // Always at the smaller end, where the apex is too, so that half the entries stay out of cache.
  const Index entry = find(std::min(u, v), std::max(u, v));
  return entry < 0 ? kAbsent : key_at(entry);
}

Vertex SparseFiltration::apex(Vertex u, Vertex v) const { return slots_[lower_entry(u, v)].apex; }

void SparseFiltration::set_apexes(std::span<const kernels::Step> edges,
                                  std::span<const std::uint16_t> apexes) {
  constexpr std::size_t kAhead = 12;
  for (std::size_t i = 0; i < edges.size(); ++i) {
    if (i + kAhead < edges.size()) prefetch(edges[i + kAhead].u, edges[i + kAhead].v);
    set_apex_at(lower_entry(edges[i].u, edges[i].v),
                apexes[i] == kernels::kNoApex ? kNoVertex : apexes[i]);
  }
}

void SparseFiltration::prefetch(Vertex u, Vertex v) const {
  const Index entry = guess_entry(u, v);
  __builtin_prefetch(neighbours_ + entry);
  __builtin_prefetch(slots_.data() + entry);
}

// Walks along the shortest row, and looks each of its early enough neighbours up in the others.
Vertex SparseFiltration::next_common(std::span<const Vertex> clique, Vertex from, Edge now) const {
  const Vertex lead =
      std::ranges::min(clique, {}, [&](Vertex member) { return graph_.neighbours(member).size(); });
  for (Index entry = lower_entry(lead, from); entry < graph_.end_entry(lead); ++entry) {
    const Vertex next = neighbours_[entry];
    const auto joined = [&](Vertex member) {
      const Index at = member == lead ? entry : find(member, next);
      return at >= 0 && before({key_at(at), std::min(member, next), std::max(member, next)}, now);
    };
    if (key_at(entry) <= now.key && std::all_of(clique.rbegin(), clique.rend(), joined))
      return next;
  }
  return kNoVertex;
}

void SparseFiltration::collect(Vertex u, Key low, Key high, Buffer<std::uint64_t>& edges) const {
  std::size_t size = edges.size();
  edges.resize(size + graph_.neighbours(u).size());
  for (Index entry = lower_entry(u, u), end = graph_.end_entry(u); entry < end; ++entry) {
    edges[size] = pack_edge(key_at(entry), u, neighbours_[entry]);
    size += static_cast<std::size_t>(key_at(entry) - low <= high - low);
  }
  edges.resize(size);
}

EdgeFiltration::KeySample SparseFiltration::sample_keys() const {
  Random random(0);
  return sample_of(graph_.edge_count(), [&] {
    return slots_.empty() ? kAbsent : key_at(random.below(std::ssize(slots_)));
  });
}

}  // namespace cofacet::detail
