#include "homology/rips/patches.hpp"

#include <algorithm>
#include <bit>

namespace cofacet::detail {

// Each patch grows breadth first from a seed, so that its members share most of their neighbours.
Patches make_patches(const DistanceGraph& graph, Index hub_degree, Monitor& monitor) {
  constexpr Index kSmallest = 1024;  // Two lines of bits.
  constexpr Index kSizePerDegree = 6;
  const Index n = graph.size();
  const auto degree = [&](Index vertex) { return std::ssize(graph.neighbours(vertex)); };
  Patches patches;
  patches.home.resize(n);
  for (Index v = 0; v < n; ++v)
    patches.home[v] = degree(v) < hub_degree ? kNoVertex : Patches::kHub;

  Buffer<Vertex> seen_in(n, kNoVertex);
  Buffer<Vertex> found;
  Vertex seed = 0;
  const auto next_seed = [&] {
    while (seed < n && patches.home[seed] != kNoVertex) ++seed;
    return seed < n;
  };
  for (Vertex patch = 0; next_seed(); ++patch) {
    monitor.poll();
    const auto wanted =
        static_cast<std::uint64_t>(std::max(kSmallest, kSizePerDegree * degree(seed)));
    const Index room = std::min(static_cast<Index>(std::bit_ceil(wanted)), hub_degree);
    found.resize(2 * room + 1);
    Index size = 0;
    const auto note = [&](Vertex vertex) {
      found[size] = vertex;
      size += static_cast<Index>(std::exchange(seen_in[vertex], patch) != patch);
    };
    for (Index next = 0; next < size || next_seed();) {
      const Vertex member = next < size ? found[next++] : seed;
      if (patches.home[member] != kNoVertex) continue;
      if (size > 0 && 2 * degree(member) > room) {
        if (member == seed) break;
        continue;
      }
      const Index before = size;
      note(member);
      for (const Vertex neighbour : graph.neighbours(member)) note(neighbour);
      if (size > room) {
        size = before;
        break;
      }
      patches.home[member] = patch;
    }
    patches.vertices.emplace_back(found.begin(), found.begin() + size);
    for (const Vertex vertex : patches.vertices.back()) {
      patches.entries += static_cast<double>(std::min(degree(vertex), 8 * size));
    }
  }
  return patches;
}

}  // namespace cofacet::detail
