#pragma once

#include <functional>
#include <vector>

#include "homology/rips/edge_filtration.hpp"

namespace cofacet::detail {

/// The matching of `kernels::Table::match_links`, followed by asking the filtration about single
/// edges. That needs no bitsets, and works for the graph as it stood at any time.
class LinkReplay {
 public:
  explicit LinkReplay(const EdgeFiltration& filtration) : filtration_(filtration) {}

  static constexpr Vertex kCritical = kNoVertex;
  static constexpr Vertex kLargerOfPair = kNoVertex - 1;

  /// The vertex that extends `simplex`, which enters with `last`, to its partner; or one of the two
  /// values above.
  [[nodiscard]] Vertex partner(Simplex simplex, Edge last);

  /// After `partner` has found one: the edge's ends and the picks. A facet of the partner that
  /// holds them all and the new vertex is the larger of a pair too.
  [[nodiscard]] std::span<const Vertex> path() const { return path_; }

  /// Matches the whole link of `edge`, for a link too large for bitsets. Calls `emit` with the
  /// other vertices of each critical cell that has at most `picks`, and returns the apex.
  Vertex match(Edge edge, int picks, Monitor& monitor,
               const std::function<void(std::span<const Vertex>)>& emit);

 private:
  void start(Edge edge);
  [[nodiscard]] bool joined(Vertex a, Vertex b) const {
    return filtration_.before(filtration_.edge(a, b), now_);
  }
  /// The first vertex, from `from` on, of the set that the picks so far lead to.
  [[nodiscard]] Vertex next_member(Vertex from) const;

  const EdgeFiltration& filtration_;
  Edge now_ = kEndOfEdges;
  std::vector<Vertex> path_;    // The edge's ends, then the picks.
  std::vector<Vertex> apexes_;  // The apex of the set that each pick was made from.
  std::vector<Vertex> rest_;
};

/// Writes to `out` the simplex with one more vertex, and returns that vertex's position.
inline Index extend(Simplex simplex, Vertex vertex, Vertex* out) {
  Index position = 0;
  for (const Vertex member : simplex) position += static_cast<Index>(member < vertex);
  for (Index i = 0; i < std::ssize(simplex); ++i) out[i + (i < position ? 0 : 1)] = simplex[i];
  out[position] = vertex;
  return position;
}

/// Writes to `out` the simplex without the vertex at `position`.
inline void facet(Simplex simplex, Index position, Vertex* out) {
  for (Index i = 0; i + 1 < std::ssize(simplex); ++i) out[i] = simplex[i + (i < position ? 0 : 1)];
}

}  // namespace cofacet::detail
