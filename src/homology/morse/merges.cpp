#include "homology/morse/merges.hpp"

#include <algorithm>

#include "homology/morse/key_order.hpp"

namespace cofacet::detail::morse {
namespace {

constexpr Index kLinksPerBlock = Index{1} << 16;

/// The nodes from `begin` to below `end`.
struct NodeRange {
  Cell begin = kNoCell;
  Cell end = 0;
};

/// Union-find on a range of nodes and the outside, in which each node is plus or minus the eldest
/// of its component. A component is open if it has a node that is not `own`.
class Merger {
 public:
  Merger(bool dual, CriticalCells& nodes, CriticalCells& links, NodeRange range, NodeRange own)
      : dual_(dual),
        nodes_(nodes),
        links_(links),
        first_(range.begin),
        forest_(range.end - first_ + 1) {
    outside_ = range.end - first_;
    for (Cell i = 0; i < outside_; ++i) {
      const Cell node = first_ + i;
      forest_[i] = {dual ? -nodes[node].value : nodes[node].value, 2 * i,
                    node < own.begin || node >= own.end};
    }
    forest_[outside_] = {-std::numeric_limits<double>::infinity(), 2 * outside_, true};
  }

  /// Pairs the links that end a closed component, and reroutes those that may end an open one to
  /// the eldest nodes on their sides. The others join nothing, and become loops.
  void run(std::span<Link> block, Index offset, Monitor& monitor) {
    Buffer<std::uint64_t> order = key_order(
        std::ssize(block), [&](Index i) { return !block[i].is_loop(); },
        [&](Index i) { return SortKey{links_[offset + i].value, 0}; }, monitor);
    if (dual_) std::ranges::reverse(order);
    constexpr std::size_t kAhead = 8;
    for (std::size_t i = 0; i < order.size(); ++i) {
      if (i % kGrain == kGrain - 1) monitor.poll();
      if (i + 2 * kAhead < order.size()) {
        __builtin_prefetch(&block[order[i + 2 * kAhead]]);
        __builtin_prefetch(&forest_[local(block[order[i + kAhead]].first) / 2]);
        __builtin_prefetch(&forest_[local(block[order[i + kAhead]].second) / 2]);
      }
      Link& link = block[order[i]];
      link = merge(link, static_cast<Cell>(offset + order[i]));
    }
  }

 private:
  struct Node {
    double time;
    SignedNode parent;
    bool open;
  };

  [[nodiscard]] SignedNode local(SignedNode node) const {
    return std::min(node - 2 * first_, 2 * outside_);
  }
  [[nodiscard]] SignedNode global(SignedNode node) const {
    return node / 2 == outside_ ? 2 * nodes_.size() : node + 2 * first_;
  }

  [[nodiscard]] SignedNode up(SignedNode node) const { return forest_[node / 2].parent ^ node % 2; }

  [[nodiscard]] SignedNode find(SignedNode node) {
    // Nearly all paths are short, so two steps without a test save mispredictions.
    for (;;) {
      const SignedNode above = up(up(node));
      forest_[node / 2].parent = above ^ node % 2;
      if (up(above) == above) return above;
      node = above;
    }
  }

  [[nodiscard]] bool is_elder(Cell a, Cell b) const {
    if (forest_[a].time != forest_[b].time) return forest_[a].time < forest_[b].time;
    return a == outside_ || (b != outside_ && (a < b) != dual_);
  }

  [[nodiscard]] Link merge(Link link, Cell position) {
    SignedNode elder = find(local(link.first));
    SignedNode younger = find(local(link.second));
    if (elder / 2 == younger / 2) {
      if (elder == younger || elder / 2 == outside_) return {};
      elder = 2 * outside_;
    }
    const SignedNode swap = (elder ^ younger) & -SignedNode{is_elder(younger / 2, elder / 2)};
    elder ^= swap;
    younger ^= swap;
    forest_[younger / 2].parent = elder ^ younger % 2;
    if (forest_[younger / 2].open) {
      forest_[elder / 2].open = true;
      return {global(elder), global(younger)};
    }
    pair_up(dual_, nodes_, first_ + younger / 2, links_, position);
    return {};
  }

  bool dual_;
  CriticalCells& nodes_;
  CriticalCells& links_;
  Cell first_;
  Cell outside_;
  Buffer<Node> forest_;
};

/// Where near links have near nodes, as in an image, most components begin and end among the links
/// of one block. Those are settled in the cache, and on all threads.
void merge_within_blocks(bool dual, CriticalCells& nodes, CriticalCells& links,
                         std::span<Link> ends, Monitor& monitor) {
  const Index blocks = ceil_div(links.size(), kLinksPerBlock);
  if (blocks < 2) return;
  std::vector<NodeRange> ranges(blocks);
  parallel_ranges(links.size(), kLinksPerBlock, monitor, [&](Index begin, Index end) {
    NodeRange range;
    for (const Link link : ends.subspan(begin, end - begin)) {
      for (const Cell node : {link.first / 2, link.second / 2}) {
        const Cell ignored = -Cell{link.is_loop() || node == nodes.size()};
        range = {std::min(range.begin, node | ignored), std::max(range.end, (node + 1) & ~ignored)};
      }
    }
    ranges[begin / kLinksPerBlock] = range;
  });
  std::vector<NodeRange> own(blocks, {0, kNoCell});
  for (Index i = 1; i < blocks; ++i) own[i].begin = std::max(own[i - 1].begin, ranges[i - 1].end);
  for (Index i = blocks - 1; i-- > 0;) own[i].end = std::min(own[i + 1].end, ranges[i + 1].begin);
  parallel_ranges(links.size(), kLinksPerBlock, monitor, [&](Index begin, Index end) {
    const NodeRange all = ranges[begin / kLinksPerBlock];
    const NodeRange mine = own[begin / kLinksPerBlock];
    const Index owned = Index{std::min(mine.end, all.end)} - std::max(mine.begin, all.begin);
    if (owned > 0 && 4 * owned > all.end - all.begin) {
      Merger(dual, nodes, links, all, mine).run(ends.subspan(begin, end - begin), begin, monitor);
    }
    monitor.advance(end - begin);
  });
}

}  // namespace

void merge_components(bool dual, CriticalCells& nodes, CriticalCells& links, std::span<Link> ends,
                      Monitor& monitor) {
  merge_within_blocks(dual, nodes, links, ends, monitor);
  const NodeRange all{0, static_cast<Cell>(nodes.size())};
  Merger(dual, nodes, links, all, all).run(ends, 0, monitor);
}

}  // namespace cofacet::detail::morse
