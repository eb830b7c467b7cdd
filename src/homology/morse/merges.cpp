#include "homology/morse/merges.hpp"

namespace cofacet::detail::morse {
namespace {

/// Union-find in which each node is plus or minus its root, and the caller chooses the root.
class SignedForest {
 public:
  explicit SignedForest(Index count) : parent_(count) {
    for (Index node = 0; node < count; ++node) parent_[node] = 2 * node;
  }

  [[nodiscard]] SignedNode find(SignedNode node) {
    for (SignedNode parent = 0; (parent = parent_[node / 2]) / 2 != node / 2;) {
      const SignedNode grandparent = parent_[parent / 2] ^ (parent & 1);
      parent_[node / 2] = grandparent;
      node = grandparent ^ (node & 1);
    }
    return node;
  }
  void attach(SignedNode root, SignedNode to) { parent_[root / 2] = to ^ (root & 1); }
  void prefetch(SignedNode node) const { __builtin_prefetch(&parent_[node / 2]); }

 private:
  Buffer<SignedNode> parent_;
};

}  // namespace

void merge_components(bool dual, CriticalCells& nodes, CriticalCells& links,
                      std::span<const std::pair<SignedNode, SignedNode>> ends,
                      std::span<const std::uint8_t> wanted, Monitor& monitor) {
  const Buffer<std::uint64_t> order = in_order(dual, links, wanted, monitor);
  const auto outside = static_cast<Cell>(nodes.size());
  const auto is_elder = [&](Cell a, Cell b) {
    if (a == outside || b == outside) return a == outside;
    const double first = nodes[a].value;
    const double second = nodes[b].value;
    return (first == second ? a < b : first < second) != dual;
  };
  SignedForest forest(nodes.size() + 1);
  const Index count = std::ssize(order);
  constexpr Index kAhead = 12;
  for (Index i = 0; i < count; ++i) {
    if (i % kGrain == kGrain - 1) monitor.advance(kGrain);
    if (i + 2 * kAhead < count) {
      __builtin_prefetch(&ends[order[i + 2 * kAhead]]);
      __builtin_prefetch(&links[static_cast<Index>(order[i + kAhead])]);
      for (const SignedNode node :
           {ends[order[i + kAhead]].first, ends[order[i + kAhead]].second}) {
        forest.prefetch(node);
        __builtin_prefetch(&nodes[0] + node / 2);
      }
    }
    SignedNode elder = forest.find(ends[order[i]].first);
    SignedNode younger = forest.find(ends[order[i]].second);
    if (elder / 2 == younger / 2) {
      if (elder == younger || elder / 2 == outside) continue;
      elder = 2 * outside;
    }
    const SignedNode swap = is_elder(younger / 2, elder / 2) ? elder ^ younger : 0;
    elder ^= swap;
    younger ^= swap;
    forest.attach(younger, elder);
    pair_up(dual, nodes, younger / 2, links, static_cast<Cell>(order[i]));
  }
}

}  // namespace cofacet::detail::morse
