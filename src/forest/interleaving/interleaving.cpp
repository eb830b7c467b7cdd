// Pairs up the trees of two forests.

#include <cofacet/forest/interleaving.hpp>

#include <algorithm>
#include <cmath>
#include <functional>
#include <optional>
#include <queue>
#include <tuple>

#include <cofacet/core/errors.hpp>
#include <cofacet/core/polled.hpp>
#include <cofacet/core/polling.hpp>
#include <cofacet/diagram/distances.hpp>

#include "forest/interleaving/tolerance.hpp"
#include "forest/interleaving/tree_distance.hpp"

namespace cofacet {
namespace {

using detail::kNever;
using detail::rise;
using detail::SplitTree;

/// What can be seen of a tree at a glance. Only trees with the same `infinite_bars` interleave.
struct Profile {
  Profile(const SplitTree& given, int max_dim)
      : tree(&given), infinite_bars(max_dim), lowest(given.heights[given.oldest()]) {
    for (Index leaf = 0; leaf < given.size(); ++leaf) {
      if (given.elders[leaf] < 0) continue;
      longest = std::max(longest, rise(given.deaths[leaf], given.heights[leaf]));
    }
    for (const auto& bar : given.bars) infinite_bars[bar.degree - 1] += Index{bar.death == kNever};
  }

  /// A lower bound on the distance, a little less than it might be so that rounding cannot matter.
  [[nodiscard]] double gap_to(const Profile& other) const {
    constexpr double kMargin = 1 - 1e-12;
    const auto [shorter, longer] = std::minmax(longest, other.longest);
    return std::max(detail::apart(lowest, other.lowest), rise(kMargin * longer, shorter) / 2);
  }

  const SplitTree* tree;
  std::vector<Index> infinite_bars;
  double lowest;
  double longest = 0;
};

std::vector<Profile> sorted_profiles(const std::vector<SplitTree>& trees, int max_dim,
                                     Monitor& monitor) {
  std::vector<Profile> profiles;
  profiles.reserve(trees.size());
  for (const SplitTree& tree : trees) profiles.emplace_back(tree, max_dim);
  Polled less(monitor, [](const Profile& a, const Profile& b) {
    return std::tie(a.infinite_bars, a.lowest, a.longest, a.tree) <
           std::tie(b.infinite_bars, b.lowest, b.longest, b.tree);
  });
  std::sort(profiles.begin(), profiles.end(), std::ref(less));
  return profiles;
}

/// Finds the bijection between two lists of trees whose worst pair is best, by augmenting paths. A
/// pair is measured only once a path wants it.
class TreeAssignment {
 public:
  TreeAssignment(std::span<const Profile> rows, std::span<const Profile> columns,
                 detail::TreeDistance& distance, double enough, Monitor& monitor)
      : rows_(rows),
        columns_(columns),
        count_(std::ssize(rows)),
        distance_(distance),
        enough_(enough),
        monitor_(monitor),
        measured_(count_ * count_) {}

  /// The least possible largest `bound`, but no less than `level`.
  [[nodiscard]] double solve(double Interleaving::* bound, double level) {
    row_of_.assign(count_, -1);
    column_of_.assign(count_, -1);
    for (Index row = 0; row < count_; ++row) level = augment(row, bound, level);
    return level;
  }

 private:
  double augment(Index start, double Interleaving::* bound, double level) {
    // Among equal costs, measured pairs and free columns come first, then near ranks.
    using Step = std::tuple<double, bool, bool, Index, Index, Index>;
    std::priority_queue<Step, std::vector<Step>, std::greater<>> steps;
    std::vector<Index> came_from(count_, -1);
    const auto offer = [&](Index row, Index column) {
      const auto& known = measured_[row * count_ + column];
      const double cost = known ? (*known).*bound : rows_[row].gap_to(columns_[column]);
      steps.emplace(std::max(cost, level), row_of_[column] >= 0, !known, std::abs(row - column),
                    row, column);
    };
    const auto offer_all = [&](Index row) {
      monitor_.poll();
      for (Index column = 0; column < count_; ++column) {
        if (came_from[column] < 0) offer(row, column);
      }
    };
    for (offer_all(start);;) {
      const auto [cost, is_taken, is_guess, rank, row, column] = steps.top();
      steps.pop();
      if (came_from[column] >= 0) continue;
      if (is_guess) {
        measured_[row * count_ + column] =
            distance_.bounds(*rows_[row].tree, *columns_[column].tree, enough_);
        offer(row, column);
        continue;
      }
      level = std::max(level, cost);
      came_from[column] = row;
      if (is_taken) {
        offer_all(row_of_[column]);
        continue;
      }
      for (Index freed = column; freed >= 0;) {
        row_of_[freed] = came_from[freed];
        freed = std::exchange(column_of_[came_from[freed]], freed);
      }
      return level;
    }
  }

  std::span<const Profile> rows_;
  std::span<const Profile> columns_;
  Index count_;
  detail::TreeDistance& distance_;
  double enough_;
  Monitor& monitor_;
  std::vector<std::optional<Interleaving>> measured_;
  std::vector<Index> row_of_;
  std::vector<Index> column_of_;
};

int checked_max_dim(const Forest& f, const Forest& g, const InterleavingOptions& options) {
  if (!(options.effort >= 0 && options.effort < kNever)) {
    reject("effort must be finite and >= 0, got ", options.effort, ". The default is 1.");
  }
  if (!(options.upper_bound >= 0)) {
    reject("upper_bound must be >= 0, got ", options.upper_bound, ". Leave it at infinity.");
  }
  const Forest& richer = f.max_dim() > g.max_dim() ? f : g;
  const int common = std::min(f.max_dim(), g.max_dim());
  const Index wanted = options.max_dim.value_or(richer.max_dim());
  if (wanted < 0 || wanted > richer.max_dim()) {
    reject("max_dim must be from 0 to ", richer.max_dim(), ", got ", wanted,
           ". Compute the forests to a higher degree first.");
  }
  for (int degree = common + 1; degree <= wanted; ++degree) {
    if (richer.higher[degree - 1].bars.empty()) continue;
    reject("one forest has bars of degree ", degree, ", but the other ends at degree ", common,
           ". Compute both to the same degree, or pass max_dim=", common, ".");
  }
  const int max_dim = static_cast<int>(std::min<Index>(wanted, common));
  if (max_dim > 0 && f.field != g.field) {
    reject("the forests must have the same field, got ", f.field, " and ", g.field, ".");
  }
  return max_dim;
}

double largest_bottleneck(const Forest& f, const Forest& g, int max_dim, Monitor& monitor) {
  double largest = 0;
  for (int k = 0; k <= max_dim; ++k) {
    largest = std::max(largest,
                       bottleneck(branch_bars(f, k, monitor).bars, branch_bars(g, k, monitor).bars,
                                  {.progress = detail::polling(monitor)}));
  }
  return largest;
}

}  // namespace

Interleaving interleaving(const Forest& f, const Forest& g, const InterleavingOptions& options) {
  // More trees of one kind than this are compared only within blocks of like ones.
  constexpr Index kMostTrees = 200;
  constexpr Index kBlock = 16;
  const int max_dim = checked_max_dim(f, g, options);
  if (options.upper_bound == 0 || &f == &g) return {0, 0};
  Monitor monitor(options.progress);
  monitor.begin("comparing forests", 1);
  const auto trees = detail::split_trees(f, g, max_dim, monitor);
  const std::vector<Profile> ours = sorted_profiles(trees[0], max_dim, monitor);
  const std::vector<Profile> theirs = sorted_profiles(trees[1], max_dim, monitor);
  if (!std::ranges::equal(ours, theirs, {}, &Profile::infinite_bars, &Profile::infinite_bars)) {
    return {kNever, kNever};
  }

  detail::TreeDistance distance(max_dim, options.effort, monitor);
  double lower = ours.size() > 1 ? largest_bottleneck(f, g, max_dim, monitor) : 0;
  double upper = lower;
  for (auto kind = ours.begin(); kind != ours.end() && lower < options.upper_bound;) {
    const auto end =
        std::ranges::upper_bound(ours, kind->infinite_bars, {}, &Profile::infinite_bars);
    const bool is_whole = end - kind <= kMostTrees;
    while (kind != end) {
      const Index count = std::min(end - kind, is_whole ? kMostTrees : kBlock);
      TreeAssignment assignment({kind, kind + count},
                                std::span(theirs).subspan(kind - ours.begin(), count), distance,
                                lower, monitor);
      if (is_whole) lower = assignment.solve(&Interleaving::lower, lower);
      upper = assignment.solve(&Interleaving::upper, std::max(upper, lower));
      kind += count;
    }
  }
  upper = std::min(upper, options.upper_bound);
  return {std::min(lower, upper), upper};
}

}  // namespace cofacet
