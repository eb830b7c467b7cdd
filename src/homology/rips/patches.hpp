#pragma once

#include <vector>

#include <cofacet/metric/distance_graph.hpp>

namespace cofacet::detail {

/// A partition of a large sparse graph's vertices into groups whose neighbourhoods are small enough
/// for bitsets. Each edge belongs to its end of lower degree, whose neighbourhood holds its link.
struct Patches {
  static constexpr Vertex kHub = kNoVertex - 1;

  /// For each patch, its members and all their neighbours.
  std::vector<Buffer<Vertex>> vertices;
  /// For each vertex, the patch that it is a member of, or kHub if it has too many neighbours.
  Buffer<Vertex> home;
  /// The sum of the degrees in all patches, which is about the cost of gathering their edges.
  double entries = 0;
};

/// A vertex with `hub_degree` neighbours or more is a hub. Linear time.
[[nodiscard]] Patches make_patches(const DistanceGraph& graph, Index hub_degree, Monitor& monitor);

}  // namespace cofacet::detail
