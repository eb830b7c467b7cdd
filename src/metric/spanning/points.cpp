// The spanning tree of points. Vertices are places in a k-d tree, and lengths are reduced.

#include <bit>

#include <cofacet/metric/kd_tree.hpp>

#include "boruvka.hpp"
#include "metric/nearest/leaf_search.hpp"

namespace cofacet::detail::spanning {
namespace {

using kernels::kPanel;

/// Fills in the shortlists of one leaf's points, and how far those reach.
void shortlist_leaf(const KdTree& tree, Index leaf, std::span<const double> floors,
                    std::span<Vertex> shortlists, std::span<Exit> exits) {
  constexpr auto kHighHalf = ~std::uint64_t{0} << 32;
  constexpr double kEmpty = std::numeric_limits<double>::max();
  const Index rows = tree.leaf_size(leaf);
  std::array<double, kShortlist * kPanel> kept;
  kept.fill(kEmpty);
  const auto rounded_down = [](double key) {
    return std::bit_cast<double>(std::bit_cast<std::uint64_t>(key) & kHighHalf);
  };
  const auto last = std::span(kept).last(kPanel).first(rows);
  search_around_leaf(tree, leaf, [&](LeafBlock& block, Index other) {
    for (Index i = 0; other == leaf && i < rows; ++i) block[i * kPanel + i] = kEmpty;
    kernels::active().neighbors->shortlist(block.data(), tree.leaf_size(other),
                                           static_cast<Vertex>(other * kPanel), kept.data());
    return rounded_down(std::ranges::max(last));
  });
  for (Index i = 0; i < rows; ++i) {
    const Index u = leaf * kPanel + i;
    const auto near = shortlists.subspan(u * kShortlist).first<kShortlist>();
    for (Index k = 0; k < kShortlist; ++k) {
      const double key = kept[k * kPanel + i];
      near[k] = key == kEmpty ? kNoVertex : static_cast<Vertex>(std::bit_cast<std::uint64_t>(key));
    }
    order_shortlist(near,
                    [&](Vertex v) { return raised(tree.cloud().reduced(u, v), floors, u, v); });
    exits[u] = {.least = raised(rounded_down(last[i]), floors, u, u)};
  }
}

/// One round's search for the nearest point in another component, a leaf at a time.
class ForeignSearch {
 public:
  ForeignSearch(const KdTree& tree, std::span<const double> floors, const Round& round)
      : tree_(tree), floors_(floors), round_(round), run_end_(tree.leaf_count()) {
    const auto& component = round.component;
    for (Index leaf = tree.leaf_count() - 1; leaf >= 0; --leaf) {
      const auto members = component.subspan(leaf * kPanel, tree.leaf_size(leaf));
      const bool pure = std::ranges::count(members, members[0]) == std::ssize(members);
      const bool joins =
          leaf + 1 < tree.leaf_count() && component[(leaf + 1) * kPanel] == members[0];
      run_end_[leaf] = !pure ? leaf : joins ? run_end_[leaf + 1] : leaf + 1;
    }
  }

  /// Takes one range of leaves. What they find bounds only each other, so that the result does not
  /// depend on how threads interleave.
  void run(Index begin, Index end, Monitor& monitor) const {
    const Index d = tree_.cloud().dimension();
    Group group{.coordinates = std::vector<double>(kPanel * d), .box = std::vector<double>(2 * d)};
    for (Index leaf = begin; leaf < end; ++leaf) {
      if (!gather(leaf, group)) continue;
      search(group);
      record(group);
      monitor.poll();
    }
  }

 private:
  /// The points of one leaf that are in doubt.
  struct Group {
    std::vector<double> coordinates;
    std::vector<double> box;
    Index count = 0;
    std::array<Vertex, kPanel> members = {};
    std::array<double, kPanel> limits = {};  ///< Only a shorter edge can matter.
    Vertex sole_component = kNoVertex;       ///< If all members share it.
    Vertex found_in = kNoVertex;             ///< A component, and an exit that was found for it.
    double found = kUnreached;
  };

  bool gather(Index leaf, Group& group) const {
    const Index d = tree_.cloud().dimension();
    group.count = 0;
    for (Index u = leaf * kPanel; u < leaf * kPanel + tree_.leaf_size(leaf); ++u) {
      const Vertex own = round_.component[u];
      const double limit =
          std::min(round_.bounds[own], own == group.found_in ? group.found : kUnreached);
      if (round_.exits[u].least >= limit) continue;
      const bool first = group.count == 0;
      const double* point = tree_.cloud().coordinates(u);
      for (Index k = 0; k < d; ++k) {
        group.coordinates[group.count * d + k] = point[k];
        group.box[k] = first ? point[k] : std::min(group.box[k], point[k]);
        group.box[d + k] = first ? point[k] : std::max(group.box[d + k], point[k]);
      }
      group.sole_component = first || group.sole_component == own ? own : kNoVertex;
      group.members[group.count] = static_cast<Vertex>(u);
      group.limits[group.count++] = limit;
    }
    return group.count > 0;
  }

  /// The largest limit of a member whose exit can still be lowered.
  [[nodiscard]] double reach_of(const Group& group) const {
    double reach = 0;
    for (Index i = 0; i < group.count; ++i) {
      const bool open = round_.exits[group.members[i]].least < group.limits[i];
      reach = std::max(reach, open ? group.limits[i] : 0);
    }
    return reach;
  }

  void search(Group& group) const {
    double reach = reach_of(group);
    const double* low = group.box.data();
    tree_.search_box(low, low + tree_.cloud().dimension(), [&](KdTree::Node node, double gap) {
      const bool all_own = run_end_[node.first_leaf] >= node.end_leaf &&
                           round_.component[node.first_leaf * kPanel] == group.sole_component;
      if (gap >= reach || all_own) return false;
      if (node.is_leaf() && compare(group, node.first_leaf)) reach = reach_of(group);
      return true;
    });
  }

  /// Returns whether it lowered an exit.
  bool compare(Group& group, Index leaf) const {
    LeafBlock block;
    tree_.panels().reduced(group.coordinates.data(), group.count, leaf, leaf + 1, block.data(),
                           kPanel);
    std::array<std::uint32_t, kPanel> masks;
    const double widest = std::ranges::max(std::span(group.limits).first(group.count));
    kernels::active().mask_at_most(block.data(), group.count, widest, masks.data());
    bool lowered = false;
    for (Index i = 0; i < group.count; ++i) {
      const Vertex u = group.members[i];
      for (std::uint32_t near = masks[i]; near != 0; near &= near - 1) {
        const int j = std::countr_zero(near);
        const auto v = static_cast<Vertex>(leaf * kPanel + j);
        const double length = raised(block[i * kPanel + j], floors_, u, v);
        if (length >= group.limits[i] || round_.component[v] == round_.component[u]) continue;
        round_.exits[u].length = group.limits[i] = length;
        round_.exits[u].to = v;
        lowered = true;
      }
    }
    return lowered;
  }

  void record(Group& group) const {
    for (Index i = 0; i < group.count; ++i) {
      Exit& exit = round_.exits[group.members[i]];
      exit.least = std::max(exit.least, group.limits[i]);
      const Vertex own = round_.component[group.members[i]];
      if (own != group.found_in || exit.length < group.found) {
        group.found_in = own;
        group.found = exit.length;
      }
    }
  }

  const KdTree& tree_;
  std::span<const double> floors_;
  Round round_;
  Buffer<Index> run_end_;  // The leaves from each up to this one lie in a single component.
};

}  // namespace

std::vector<WeightedEdge> tree_of_points(const PointCloud& cloud, std::span<const double> floors,
                                         Monitor& monitor) {
  const KdTree tree(cloud, monitor);
  const Index n = cloud.size();
  Buffer<double> reduced_floors(floors.size());
  parallel_ranges(std::ssize(floors), 1 << 12, monitor, [&](Index begin, Index end) {
    for (Index u = begin; u < end; ++u) {
      const double floor = floors[tree.rows()[u]];
      reduced_floors[u] = floor == kUnreached ? floor : cloud.reduce(floor);
    }
  });

  Buffer<Vertex> shortlists(n * kShortlist);
  Buffer<Exit> exits(n);
  monitor.begin("finding neighbours", tree.leaf_count());
  const Index grain = cloud.dimension() > 6 ? 1 : 16;
  parallel_ranges(tree.leaf_count(), grain, monitor, [&](Index begin, Index end) {
    for (Index leaf = begin; leaf < end; ++leaf) {
      shortlist_leaf(tree, leaf, reduced_floors, shortlists, exits);
    }
    monitor.advance(end - begin);
  });

  const auto length = [&](Vertex u, Vertex v) {
    return raised(tree.cloud().reduced(u, v), reduced_floors, u, v);
  };
  const auto search = [&](const Round& round) {
    const ForeignSearch foreign(tree, reduced_floors, round);
    parallel_ranges(tree.leaf_count(), 32, monitor,
                    [&](Index begin, Index end) { foreign.run(begin, end, monitor); });
  };
  auto forest = boruvka(shortlists, exits, length, search, monitor);
  for (WeightedEdge& edge : forest) {
    edge.u = static_cast<Vertex>(tree.rows()[edge.u]);
    edge.v = static_cast<Vertex>(tree.rows()[edge.v]);
    edge.length = raised(cloud.expand(edge.length), floors, edge.u, edge.v);
  }
  return forest;
}

}  // namespace cofacet::detail::spanning
