#include "forest/interleaving/quick_bounds.hpp"

#include <algorithm>
#include <array>

#include <cofacet/core/polling.hpp>
#include <cofacet/core/union_find.hpp>
#include <cofacet/diagram/distances.hpp>

#include "forest/interleaving/max_tree.hpp"
#include "forest/interleaving/tolerance.hpp"

namespace cofacet::detail {
namespace {

constexpr Index kPollPeriod = 1 << 12;

/// The height at which two leaves meet; for one leaf, its own.
class Meetings {
 public:
  explicit Meetings(const SplitTree& tree) : tree_(tree), joins_(tree.joins) {}

  [[nodiscard]] const SplitTree& tree() const { return tree_; }
  [[nodiscard]] const MaxTree& joins() const { return joins_; }
  [[nodiscard]] double operator()(Index u, Index v) const {
    return u == v ? tree_.heights[u] : joins_.largest(std::min(u, v), std::max(u, v));
  }

 private:
  const SplitTree& tree_;
  MaxTree joins_;
};

std::vector<LeafBar> bars_of_degree(const SplitTree& tree, int degree) {
  std::vector<LeafBar> bars;
  std::ranges::copy_if(tree.bars, std::back_inserter(bars),
                       [&](const LeafBar& bar) { return bar.degree == degree; });
  return bars;
}

/// A leaf of the other tree for each leaf: what lies above the one goes to what lies above that.
using LeafMap = std::vector<Index>;

/// The least ε at which `there` respects the tree, and `back` undoes it. Neighbouring leaves are
/// enough, since any two meet at the highest meeting of neighbours between them.
double map_cost(const Meetings& from, const Meetings& to, const LeafMap& there, const LeafMap& back,
                Monitor& monitor) {
  const SplitTree& tree = from.tree();
  double cost = 0;
  for (Index u = 0; u < tree.size(); ++u) {
    if (u % kPollPeriod == 0) monitor.poll();
    cost = std::max({cost, rise(to.tree().heights[there[u]], tree.heights[u]),
                     rise(from(u, back[there[u]]), tree.heights[u]) / 2});
    if (u > 0) cost = std::max(cost, rise(to(there[u - 1], there[u]), tree.joins[u - 1]));
  }
  return cost;
}

/// Sends each leaf to the oldest of `to`, or if asked to its namesake where that is in `to`.
LeafMap guessed_map(const SplitTree& from, const SplitTree& to, bool by_name) {
  LeafMap map(from.size(), to.oldest());
  for (Index u = 0; by_name && u < from.size(); ++u) {
    const Index namesake = from.namesakes[u] - to.first_leaf;
    if (namesake >= 0 && namesake < to.size()) map[u] = namesake;
  }
  return map;
}

/// Two maps, and the least ε at which they are known to interleave.
struct Witness {
  LeafMap there;
  LeafMap back;
  double cost = 0;
};

/// Raises the cost so that the witness also carries the bars that `pairs` matches onto each other.
void add_bar_costs(Witness& witness, const Meetings& f, const Meetings& g, int degree,
                   std::span<const Index> pairs) {
  const std::vector<LeafBar> ours = bars_of_degree(f.tree(), degree);
  const std::vector<LeafBar> theirs = bars_of_degree(g.tree(), degree);
  for (std::size_t i = 0; i < pairs.size(); i += 2) {
    if (pairs[i] < 0 || pairs[i + 1] < 0) continue;
    const LeafBar& a = ours[pairs[i]];
    const LeafBar& b = theirs[pairs[i + 1]];
    const double carried = std::max(rise(g(witness.there[a.leaf], b.leaf), a.birth),
                                    rise(f(witness.back[b.leaf], a.leaf), b.birth));
    const double dropped = std::max(rise(a.death, a.birth), rise(b.death, b.birth)) / 2;
    witness.cost = std::max(witness.cost, std::min(carried, dropped));
  }
}

/// The events of one degree in one tree, each kind by height.
struct Timeline {
  Timeline(const SplitTree& given, int degree, Monitor& monitor)
      : tree(given),
        bars(bars_of_degree(given, degree)),
        joins(
            std::ssize(given.joins), [&](Index i) { return given.joins[i]; }, monitor),
        births(
            std::ssize(bars), [&](Index i) { return bars[i].birth; }, monitor),
        deaths(std::ssize(bars), [&](Index i) { return bars[i].death; }, monitor) {}

  const SplitTree& tree;
  std::vector<LeafBar> bars;
  HeightOrder joins;
  HeightOrder births;
  HeightOrder deaths;
};

/// Goes up a tree, and knows the most bars that any one component has alive.
class BettiSweep {
 public:
  explicit BettiSweep(const Timeline& events)
      : events_(events),
        sets_(events.tree.size()),
        alive_(events.tree.size()),
        components_with_(events.bars.size() + 1) {
    components_with_[0] = events.tree.size();
  }

  /// The height of the next birth or join.
  [[nodiscard]] double next_gain() const { return std::min(next_birth(), next_join()); }

  /// Takes in the births and joins that are `reached`, and the deaths that are `over`.
  template <class Reached, class Over>
  Index advance(const Reached& reached, const Over& over) {
    for (; next_join() < kNever && reached(next_join()); ++join_) {
      const auto leaf = static_cast<Vertex>(events_.joins[join_]);
      const Index moved = alive_[sets_.find(leaf + 1)];
      --components_with_[moved];
      sets_.join(leaf, leaf + 1);
      add(leaf, moved);
    }
    for (; next_birth() < kNever && reached(next_birth()); ++birth_) {
      const Index bar = events_.births[birth_];
      // A bar that is over before it is reached never counts.
      if (over(events_.bars[bar].death)) continue;
      counted_[bar] = true;
      add(events_.bars[bar].leaf, 1);
    }
    for (; death_ < events_.deaths.size(); ++death_) {
      const Index bar = events_.deaths[death_];
      if (!over(events_.bars[bar].death)) break;
      if (counted_[bar]) add(events_.bars[bar].leaf, -1);
    }
    return most_;
  }

 private:
  [[nodiscard]] double next_birth() const {
    return birth_ < events_.births.size() ? events_.bars[events_.births[birth_]].birth : kNever;
  }
  [[nodiscard]] double next_join() const {
    return join_ < events_.joins.size() ? events_.tree.joins[events_.joins[join_]] : kNever;
  }

  void add(Index leaf, Index change) {
    Index& alive = alive_[sets_.find(static_cast<Vertex>(leaf))];
    --components_with_[alive];
    alive += change;
    ++components_with_[alive];
    most_ = std::max(most_, alive);
    if (components_with_[most_] == 0) --most_;
  }

  const Timeline& events_;
  UnionFind sets_;
  std::vector<Index> alive_;
  std::vector<Index> components_with_;  // Each number of bars.
  std::vector<bool> counted_ = std::vector<bool>(events_.bars.size());
  Index most_ = 0;
  Index join_ = 0;
  Index birth_ = 0;
  Index death_ = 0;
};

/// Classes of one component that outlive 2 ε pass through one component of the other tree, ε
/// higher. Tells whether at some height none there has room for them.
bool lacks_room(const Timeline& from, const Timeline& to, Tolerance& tolerance, Monitor& monitor) {
  BettiSweep ours(from);
  BettiSweep theirs(to);
  for (Index step = 0; ours.next_gain() < kNever; ++step) {
    if (step % kPollPeriod == 0) monitor.poll();
    const double height = ours.next_gain();
    const auto shifted = [&](double other) { return tolerance.within(other, height); };
    const Index lasting =
        ours.advance([&](double other) { return other <= height; },
                     [&](double death) { return tolerance.within_twice(death, height); });
    if (lasting > theirs.advance(shifted, shifted)) return true;
  }
  return false;
}

void raise_by_betti_numbers(Interleaving& bounds, const Timeline& f, const Timeline& g,
                            Monitor& monitor) {
  double unrefuted = bounds.upper;
  for (bool first = true; bounds.lower < unrefuted; first = false) {
    Tolerance tolerance(first ? bounds.lower : between(bounds.lower, unrefuted));
    if (lacks_room(f, g, tolerance, monitor) || lacks_room(g, f, tolerance, monitor)) {
      bounds.lower = tolerance.failed();
    } else {
      unrefuted = tolerance.passed();
    }
  }
}

}  // namespace

double twist(const SplitTree& tree, int max_dim, Monitor& monitor) {
  if (std::ranges::all_of(tree.bars, [](const LeafBar& bar) { return bar.death == kNever; })) {
    return 0;
  }
  // What dies with a bar involves only older bars that outlive it, in the component of its death.
  // The farthest of those is the leftmost or the rightmost.
  const Meetings meet(tree);
  double most = 0;
  for (int degree = 1; degree <= max_dim; ++degree) {
    const std::vector<LeafBar> bars = bars_of_degree(tree, degree);
    if (bars.empty()) continue;
    const HeightOrder order(std::ssize(bars), [&](Index i) { return bars[i].birth; }, monitor);
    MaxTree deaths(std::vector(tree.size(), -kNever));
    for (Index rank = 0, born = 0; rank < order.size(); ++rank) {
      if (rank % kPollPeriod == 0) monitor.poll();
      const LeafBar& bar = bars[order[rank]];
      for (; born < order.size() && bars[order[born]].birth <= bar.birth; ++born) {
        deaths.raise(bars[order[born]].leaf, bars[order[born]].death);
      }
      const Index begin = meet.joins().previous_above(bar.leaf, bar.death) + 1;
      const Index end = meet.joins().next_above(bar.leaf, bar.death) + 1;
      const Index left = deaths.next_above(begin, bar.death);
      if (left >= end) continue;
      const Index right = deaths.previous_above(end, bar.death);
      most = std::max(most, rise(std::max(meet(left, bar.leaf), meet(bar.leaf, right)), bar.birth));
    }
  }
  return most;
}

Interleaving quick_bounds(const SplitTree& f, const SplitTree& g, int max_dim, Monitor& monitor) {
  if (f.is_same_as(g)) return {0, 0};
  const Meetings in_f(f);
  const Meetings in_g(g);
  std::array<Witness, 2> witnesses;
  for (const bool by_name : {false, true}) {
    auto& [there, back, cost] = witnesses[by_name ? 1 : 0];
    there = guessed_map(f, g, by_name);
    back = guessed_map(g, f, by_name);
    cost = std::max(map_cost(in_f, in_g, there, back, monitor),
                    map_cost(in_g, in_f, back, there, monitor));
  }
  double lower = bottleneck(f.diagram(0), g.diagram(0), {.progress = polling(monitor)});
  for (int degree = 1; degree <= max_dim && lower < kNever; ++degree) {
    const Matching matching =
        bottleneck_matching(f.diagram(degree), g.diagram(degree), {.progress = polling(monitor)});
    lower = std::max(lower, matching.distance);
    for (Witness& witness : witnesses) add_bar_costs(witness, in_f, in_g, degree, matching.pairs);
  }
  Interleaving bounds{lower, std::max(lower, std::min(witnesses[0].cost, witnesses[1].cost))};
  for (int degree = 1; degree <= max_dim && !bounds.exact(); ++degree) {
    raise_by_betti_numbers(bounds, {f, degree, monitor}, {g, degree, monitor}, monitor);
  }
  return bounds;
}

}  // namespace cofacet::detail
