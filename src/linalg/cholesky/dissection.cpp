// Nested dissection (George 1973) by breadth-first distances. It stops at parts that fit the cache,
// or that have no small separator, and leaves those to minimum degree.

#include <algorithm>
#include <array>
#include <atomic>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>
#include <vector>

#include <cofacet/core/threads.hpp>

#include "linalg/cholesky/ordering.hpp"
#include "linalg/cholesky/separators.hpp"

namespace cofacet::detail {
namespace {

using Node = SparseIndex;

/// A part that is yet to be ordered. Its nodes are `order[begin, begin + size)`.
struct Part {
  Index begin = 0;
  Index size = 0;
  Buffer<Node> starts = {};  ///< The edges within it, by position; empty for the whole graph.
  Buffer<Node> neighbors = {};
};

struct Cut {
  double cost = std::numeric_limits<double>::infinity();
  Index size = 0;
  Node threshold = 0;
};

/// The best cut whose separator is the nodes with keys up to a threshold and a neighbour above it.
Cut best_cut(std::span<const Node> keys, std::span<const Node> reach) {
  const Node range = std::ranges::max(keys) + 1;
  std::vector<Index> with_key(range);
  std::vector<Index> with_reach(range);
  for (Index node = 0; node < std::ssize(keys); ++node) {
    ++with_key[keys[node]];
    ++with_reach[reach[node]];
  }
  Cut best;
  Index taken = 0;
  Index low = 0;
  for (Node threshold = 0; threshold < range; ++threshold) {
    taken += with_key[threshold];
    low += with_reach[threshold];
    const Index high = std::ssize(keys) - taken;
    if (5 * std::min(low, high) < std::ssize(keys)) continue;
    const double cost =
        static_cast<double>(taken - low) / (static_cast<double>(low) * static_cast<double>(high));
    if (cost < best.cost) best = {.cost = cost, .size = taken - low, .threshold = threshold};
  }
  return best;
}

/// Splits a graph in two, if it has a small separator.
class Bisection {
 public:
  explicit Bisection(Pattern graph)
      : graph_(graph), size_(graph.size()), levels_(size_, -1), visit_(size_ + 1), sides_(size_) {}

  /// The nodes in an order that keeps neighbours close.
  [[nodiscard]] std::span<const Node> visit() const { return std::span(visit_).first(size_); }
  [[nodiscard]] Side side(Node node) const { return sides_[node]; }

  bool run(Monitor& monitor) {
    const Index reached = breadth_first(graph_, 0, levels_.data(), visit_.data());
    if (reached < size_) {
      share_components(reached);
    } else if (separate()) {
      shrink_separator(graph_, sides_, monitor);
    } else {
      return false;
    }
    return true;
  }

 private:
  /// Sets the largest component apart if it has most nodes, and else makes two even heaps.
  void share_components(Index reached) {
    Index largest_begin = 0;
    Index largest_end = reached;
    Index middle = reached;
    for (Node node = 0; node < size_; ++node) {
      if (levels_[node] >= 0) continue;
      const Index count = breadth_first(graph_, node, levels_.data(), visit_.data() + reached);
      if (count > largest_end - largest_begin) {
        largest_begin = reached;
        largest_end = reached + count;
      }
      if (2 * reached <= size_) middle = reached;
      reached += count;
    }
    const bool even = 3 * (largest_end - largest_begin) < size_;
    for (Index i = 0; i < size_; ++i) {
      const bool low = even ? i < middle : i >= largest_begin && i < largest_end;
      sides_[visit_[i]] = low ? kLow : kHigh;
    }
  }

  /// Tries the distance from either of two far nodes, and the difference, whose levels are
  /// straighter.
  bool separate() {
    std::array<Buffer<Node>, 3> keys = {std::move(levels_), Buffer<Node>(size_),
                                        Buffer<Node>(size_)};
    for (int end = 0; end < 2; ++end) {
      std::ranges::fill(keys[end], -1);
      breadth_first(graph_, visit_[size_ - 1], keys[end].data(), visit_.data());
    }
    const Node depth = keys[1][visit_[size_ - 1]];
    for (Index node = 0; node < size_; ++node)
      keys[2][node] = keys[0][node] - keys[1][node] + depth;
    std::array<Buffer<Node>, 3> reach = {Buffer<Node>(size_), Buffer<Node>(size_),
                                         Buffer<Node>(size_)};
    for (Index node = 0; node < size_; ++node) {
      std::array most = {keys[0][node], keys[1][node], keys[0][node] - keys[1][node]};
      for (const Node other : graph_[node]) {
        most = {std::max(most[0], keys[0][other]), std::max(most[1], keys[1][other]),
                std::max(most[2], keys[0][other] - keys[1][other])};
      }
      most[2] += depth;
      for (int i = 0; i < 3; ++i) reach[i][node] = most[i];
    }
    Cut best;
    int chosen = -1;
    for (int i = 0; i < 3; ++i) {
      const Cut cut = best_cut(keys[i], reach[i]);
      if (cut.cost >= best.cost) continue;
      best = cut;
      chosen = i;
    }
    // Solids have separators of about n^(2/3) nodes. Where levels are wider, as in a tree, they
    // say little about the best separator.
    const double row = static_cast<double>(graph_.neighbors.size()) / static_cast<double>(size_);
    const double widest = std::min(row - 2, 8.0) * std::pow(size_, 2.0 / 3) / 2;
    if (chosen < 0 || static_cast<double>(best.size) > widest) return false;
    for (Index node = 0; node < size_; ++node) {
      sides_[node] = keys[chosen][node] > best.threshold    ? kHigh
                     : reach[chosen][node] > best.threshold ? kSeparator
                                                            : kLow;
    }
    return true;
  }

  Pattern graph_;
  Index size_;
  Buffer<Node> levels_;
  Buffer<Node> visit_;
  Buffer<Side> sides_;
};

class Dissection {
 public:
  Dissection(Pattern graph, double max_flops, Monitor& monitor)
      : graph_(graph), max_flops_(max_flops), monitor_(monitor), order_(graph.size()) {
    std::iota(order_.begin(), order_.end(), 0);
    // Minimum degree does nearly as well on surfaces, whose rows are short, but not on solids.
    const bool is_flat = std::ssize(graph.neighbors) < Index{10} * graph.size();
    leaf_size_ = is_flat ? std::clamp(graph.size() / 6, 3000, 30000) : 1000;
  }

  std::optional<Buffer<Node>> run() && {
    const int workers = get_threads();
    std::vector<Buffer<Node>> local_numbers(workers);
    std::vector<Part> parts(1);
    parts[0].size = graph_.size();
    while (!parts.empty()) {
      std::vector<Part> halves(2 * parts.size());
      parallel_for(std::ssize(parts), workers, monitor_, [&](Index task, int worker) {
        const Part part = std::move(parts[task]);
        if (affordable_ && (part.size <= leaf_size_ || !split(part, &halves[2 * task]))) {
          order_leaf(part, local_numbers[worker]);
        }
      });
      if (!affordable_) return std::nullopt;
      std::erase_if(halves, [](const Part& part) { return part.size == 0; });
      parts = std::move(halves);
    }
    return std::move(order_);
  }

 private:
  bool split(const Part& part, Part* halves) {
    const Pattern graph = part.starts.empty() ? graph_ : Pattern{part.starts, part.neighbors};
    Bisection bisection(graph);
    if (!bisection.run(monitor_)) return false;
    std::array<Index, 4> bounds{};
    for (Node node = 0; node < part.size; ++node) ++bounds[bisection.side(node) + 1];
    if (std::pow(bounds[3], 3) / 3 > max_flops_) affordable_ = false;
    std::partial_sum(bounds.begin(), bounds.end(), bounds.begin());
    Buffer<Node> place(part.size);
    Buffer<Node> node_at(part.size);
    std::array next = bounds;
    for (const Node node : bisection.visit()) {
      place[node] = static_cast<Node>(next[bisection.side(node)]++);
      node_at[place[node]] = node;
    }
    const std::span own = std::span(order_).subspan(part.begin, part.size);
    const Buffer<Node> before(own.begin(), own.end());
    for (Index i = 0; i < part.size; ++i) own[i] = before[node_at[i]];
    parallel_ranges(2, 1, monitor_, [&](Index side, Index /*end*/) {
      Part& half = halves[side];
      half.begin = part.begin + bounds[side];
      half.size = bounds[side + 1] - bounds[side];
      if (half.size <= leaf_size_) return;
      const std::span nodes = std::span(node_at).subspan(bounds[side], half.size);
      Index entries = 0;
      for (const Node node : nodes) entries += std::ssize(graph[node]);
      half.starts.resize(half.size + 1);
      half.neighbors.resize(entries + 1);
      Node kept = half.starts[0] = 0;
      for (Index i = 0; i < half.size; ++i) {
        if (i + 8 < half.size) __builtin_prefetch(graph[nodes[i + 8]].data());
        for (const Node other : graph[nodes[i]]) {
          half.neighbors[kept] = static_cast<Node>(place[other] - bounds[side]);
          kept += place[other] < bounds[2] && other != nodes[i];
        }
        half.starts[i + 1] = kept;
      }
      half.neighbors.resize(kept);
    });
    return true;
  }

  /// `local` is scratch: -1 for each node of the whole graph.
  void order_leaf(const Part& part, Buffer<Node>& local) {
    const std::span own = std::span(order_).subspan(part.begin, part.size);
    if (part.size == graph_.size()) {
      if (!minimum_degree(graph_, own, max_flops_, monitor_)) affordable_ = false;
      return;
    }
    if (local.empty()) local.assign(graph_.size(), -1);
    std::vector<Node> nodes(own.begin(), own.end());
    for (Node i = 0; i < part.size; ++i) local[own[i]] = i;
    std::vector<Node> starts = {0};
    std::vector<Node> neighbors;
    std::vector<std::pair<Node, Node>> from_outside;
    for (Node i = 0; i < part.size; ++i) {
      if (i + 8 < part.size) __builtin_prefetch(graph_[own[i + 8]].data());
      for (const Node other : graph_[own[i]]) {
        if (local[other] < 0) {
          local[other] = static_cast<Node>(nodes.size());
          nodes.push_back(other);
        }
        neighbors.push_back(local[other]);
        if (local[other] >= part.size) from_outside.emplace_back(local[other], i);
      }
      starts.push_back(static_cast<Node>(neighbors.size()));
    }
    std::ranges::sort(from_outside);
    starts.resize(nodes.size() + 1);
    for (const auto& [outer, inner] : from_outside) {
      neighbors.push_back(inner);
      starts[outer + 1] = static_cast<Node>(neighbors.size());
    }
    for (const Node node : nodes) local[node] = -1;
    if (minimum_degree({starts, neighbors}, own, max_flops_, monitor_)) {
      for (Node& node : own) node = nodes[node];
    } else {
      affordable_ = false;
    }
  }

  Pattern graph_;
  double max_flops_;
  Monitor& monitor_;
  Buffer<Node> order_;
  Index leaf_size_;
  std::atomic<bool> affordable_ = true;
};

}  // namespace

std::optional<Buffer<SparseIndex>> fill_reducing_order(Pattern graph, double max_flops,
                                                       Monitor& monitor) {
  return Dissection(graph, max_flops, monitor).run();
}

}  // namespace cofacet::detail
