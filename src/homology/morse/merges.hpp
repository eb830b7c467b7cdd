#pragma once

// Degree 0 by union-find, and in the dual form the top degree.

#include <atomic>
#include <utility>
#include <vector>

#include "homology/morse/critical_cells.hpp"

namespace cofacet::detail::morse {

/// Twice a node's position, plus 1 if its sign is reversed. The outside comes after all nodes.
using SignedNode = std::uint32_t;

/// Pairs each wanted link that joins two components with the younger one's first node. A loop of
/// links that reverses the sign joins its component to the outside.
void merge_components(bool dual, CriticalCells& nodes, CriticalCells& links,
                      std::span<const std::pair<SignedNode, SignedNode>> ends,
                      std::span<const std::uint8_t> wanted, Monitor& monitor);

/// The critical node at which the gradient path from each node ends. Threads may share it.
template <bool Dual, MatchedCells Cells>
class Basins {
 public:
  /// The nodes of the path that is being followed, with their signs.
  using Path = std::vector<std::pair<Cell, SignedNode>>;

  Basins(const Cells& cells, const CriticalCells& nodes, bool signs, Monitor& monitor)
      : cells_(cells),
        degree_(Dual ? cells.top() : 0),
        signs_(signs),
        outside_(2 * nodes.size()),
        known_(cells.slots(degree_)) {
    parallel_ranges(std::ssize(known_), 16 * kGrain, monitor, [&](Index begin, Index end) {
      std::fill(known_.begin() + begin, known_.begin() + end, kUnknown);
    });
    parallel_ranges(nodes.size(), kGrain, monitor, [&](Index begin, Index end) {
      for (Index i = begin; i < end; ++i) known_[cells.slot(nodes[i].cell)] = 2 * i;
    });
  }

  [[nodiscard]] std::pair<SignedNode, SignedNode> of_link(Cell link, Path& path) {
    const Ends ends = cells_.template ends<Dual>(link);
    return {of_node(ends.first, path), of_node(ends.second, path) ^ twist(ends)};
  }

 private:
  static constexpr SignedNode kUnknown = ~SignedNode{0};

  [[nodiscard]] SignedNode twist(const Ends& ends) const { return Dual && signs_ && ends.twisted; }
  [[nodiscard]] std::atomic_ref<SignedNode> known(Cell node) {
    return std::atomic_ref(known_[cells_.slot(node)]);
  }

  [[nodiscard]] SignedNode of_node(Cell node, Path& path) {
    SignedNode sign = 0;
    SignedNode basin = 0;
    for (;;) {
      basin = Dual && node == kNoCell ? outside_ : known(node).load(std::memory_order_relaxed);
      if (basin != kUnknown) break;
      path.emplace_back(node, sign);
      const Ends ends = cells_.template ends<Dual>(cells_.mate(degree_, node));
      node ^= ends.first ^ ends.second;
      sign ^= twist(ends);
    }
    basin ^= sign;
    for (const auto& [passed, its_sign] : path) {
      known(passed).store(basin ^ its_sign, std::memory_order_relaxed);
    }
    path.clear();
    return basin;
  }

  const Cells& cells_;
  int degree_;
  bool signs_;
  SignedNode outside_;
  Buffer<SignedNode> known_;
};

/// `signs` is whether -1 differs from 1.
template <bool Dual, MatchedCells Cells>
void pair_by_merging(const Cells& cells, Pairing& pairing, bool signs, Monitor& monitor) {
  CriticalCells& nodes = pairing[Dual ? cells.top() : 0];
  CriticalCells& links = pairing[Dual ? cells.top() - 1 : 1];
  if (nodes.size() == 0 || links.size() == 0) return;
  monitor.begin(Dual ? "merging holes" : "merging components", 2 * links.size());
  Buffer<std::pair<SignedNode, SignedNode>> ends(links.size());
  Buffer<std::uint8_t> wanted(links.size());
  {
    Basins<Dual, Cells> basins(cells, nodes, signs, monitor);
    parallel_ranges(links.size(), kGrain / 4, monitor, [&](Index begin, Index end) {
      typename Basins<Dual, Cells>::Path path;
      for (Index i = begin; i < end; ++i) {
        if (!links[i].is_paired()) ends[i] = basins.of_link(links[i].cell, path);
        wanted[i] = ends[i].first != ends[i].second;
      }
      monitor.advance(end - begin);
    });
  }
  merge_components(Dual, nodes, links, ends, wanted, monitor);
}

}  // namespace cofacet::detail::morse
