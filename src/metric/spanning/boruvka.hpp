#pragma once

#include <algorithm>
#include <array>
#include <limits>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include <cofacet/core/threads.hpp>
#include <cofacet/core/union_find.hpp>
#include <cofacet/kernels/neighbors.hpp>
#include <cofacet/metric/metric_space.hpp>

namespace cofacet::detail::spanning {

using kernels::kShortlist;
inline constexpr double kUnreached = std::numeric_limits<double>::infinity();

/// What is known of the shortest edge from one vertex out of its component.
struct Exit {
  double length = kUnreached;  ///< Of the shortest one known.
  double least = 0;            ///< No edge that is shorter, and not on the shortlist, leads out.
  Vertex to = kNoVertex;
  std::uint32_t passed = 0;  ///< This many of the shortlist are known to lead inside.
};

/// The state of one round, which a search reads and improves.
struct Round {
  std::span<const Vertex> component;  ///< Numbered from 0.
  std::span<const double> bounds;     ///< For each component, an exit that needs no search.
  std::span<Exit> exits;

  /// Whether an edge from `u` that is not yet known could be its component's shortest.
  [[nodiscard]] bool in_doubt(Index u) const { return exits[u].least < bounds[component[u]]; }
};

/// Boruvka's algorithm: in each round every component but the largest takes its shortest edge to
/// another. Most of those are on the shortlists: kShortlist near vertices for each vertex, nearest
/// first and padded with kNoVertex, whose `length(u, v)` is finite. `search(round)` looks for the
/// others. It must lower the exit of a vertex at which each component's shortest edge starts.
template <class Length, class Search>
std::vector<WeightedEdge> boruvka(std::span<const Vertex> shortlists, std::span<Exit> exits,
                                  const Length& length, const Search& search, Monitor& monitor) {
  const Index n = std::ssize(exits);
  std::vector<WeightedEdge> forest;
  forest.reserve(n);
  Buffer<Vertex> component(n);
  std::iota(component.begin(), component.end(), Vertex{0});
  Buffer<Vertex> sizes(n, 1);
  Buffer<double> bounds;
  Buffer<Vertex> starts;
  UnionFind sets(0);

  const auto renew_exits = [&](Index begin, Index end) {
    for (auto u = static_cast<Vertex>(begin); u < end; ++u) {
      Exit& exit = exits[u];
      if (exit.to != kNoVertex && component[exit.to] != component[u]) continue;
      const Vertex* near = &shortlists[u * kShortlist];
      const auto leads_inside = [&](Vertex v) {
        return v == kNoVertex || component[v] == component[u];
      };
      while (exit.passed < kShortlist && leads_inside(near[exit.passed])) ++exit.passed;
      exit.to = exit.passed < kShortlist ? near[exit.passed] : kNoVertex;
      exit.length = exit.to == kNoVertex ? kUnreached : length(u, exit.to);
    }
  };
  const auto choose_exits = [&] {
    for (Vertex u = 0; u < n; ++u) {
      const Vertex own = component[u];
      starts[own] = exits[u].length < bounds[own] ? u : starts[own];
      bounds[own] = std::min(bounds[own], exits[u].length);
    }
  };

  monitor.begin("joining components", n - 1);
  // Once the others are complete, so is the largest.
  for (Index added = 1; added > 0 && sizes.size() > 1; monitor.advance(added)) {
    const Index count = std::ssize(sizes);
    parallel_ranges(n, 1 << 14, monitor, renew_exits);
    bounds.assign(count, kUnreached);
    starts.assign(count, kNoVertex);
    bounds[std::ranges::max_element(sizes) - sizes.begin()] = 0;
    choose_exits();
    search(Round{component, bounds, exits});
    choose_exits();

    // Ties can close a cycle, but only of equal edges, so any one of them may be left out.
    sets.reset(count);
    for (Vertex own = 0; own < count; ++own) {
      if (starts[own] == kNoVertex) continue;
      const Exit& exit = exits[starts[own]];
      if (sets.join(own, component[exit.to])) forest.push_back({starts[own], exit.to, exit.length});
    }
    Buffer<Vertex>& numbers = starts;
    Vertex left = 0;
    for (Vertex own = 0; own < count; ++own) {
      const Vertex first = sets.find(own);
      const Vertex size = std::exchange(sizes[own], 0);
      numbers[own] = first == own ? left++ : numbers[first];
      sizes[numbers[own]] += size;
    }
    sizes.resize(left);
    added = count - left;
    for (Vertex& own : component) own = numbers[own];
  }
  return forest;
}

/// Orders a shortlist by `length(v)`, with the padding last.
template <class Length>
void order_shortlist(std::span<Vertex, kShortlist> near, const Length& length) {
  std::array<double, kShortlist> lengths{};
  for (Index i = 0; i < kShortlist; ++i) {
    lengths[i] = near[i] == kNoVertex ? kUnreached : length(near[i]);
    if (lengths[i] == kUnreached) near[i] = kNoVertex;
    for (Index j = i; j > 0 && lengths[j] < lengths[j - 1]; --j) {
      std::swap(lengths[j], lengths[j - 1]);
      std::swap(near[j], near[j - 1]);
    }
  }
}

/// An edge's length, raised to the floors of its ends if there are any.
[[nodiscard]] inline double raised(double length, std::span<const double> floors, Index u,
                                   Index v) {
  return floors.empty() ? length : std::max({length, floors[u], floors[v]});
}

/// In any order, and with the lengths raised.
[[nodiscard]] std::vector<WeightedEdge> tree_of_points(const PointCloud& cloud,
                                                       std::span<const double> floors,
                                                       Monitor& monitor);

}  // namespace cofacet::detail::spanning
