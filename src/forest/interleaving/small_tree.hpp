#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <span>
#include <vector>

#include "forest/interleaving/leaf_sets.hpp"
#include "forest/interleaving/split_tree.hpp"

namespace cofacet::detail {

/// A tree with a table of the heights at which its leaves meet.
class SmallTree : public SplitTree {
 public:
  explicit SmallTree(SplitTree tree)
      : SplitTree(std::move(tree)), meetings_(size() * size()), bar_starts_(size() + 1) {
    for (Index u = 0; u < size(); ++u) {
      double height = meetings_[u * size() + u] = heights[u];
      for (Index v = u + 1; v < size(); ++v) {
        height = std::max(height, joins[v - 1]);
        meetings_[u * size() + v] = meetings_[v * size() + u] = height;
      }
      bar_starts_[u + 1] = std::ranges::upper_bound(bars, u, {}, &LeafBar::leaf) - bars.begin();
    }
    for (Index u = 0; u < size(); ++u) growths_.push_back(growth_of(u));
  }

  /// Where `leaf` meets each leaf, and for itself its height.
  [[nodiscard]] const double* meetings(Index leaf) const { return &meetings_[leaf * size()]; }

  [[nodiscard]] std::span<const LeafBar> bars_on(Index leaf) const {
    return {bars.begin() + bar_starts_[leaf], bars.begin() + bar_starts_[leaf + 1]};
  }

  /// The leaves whose meeting with `leaf` is `low`, which must hold up to some height.
  template <class Low>
  [[nodiscard]] LeafRange ball(Index leaf, const Low& low) const {
    const double* row = meetings(leaf);
    if (!low(row[leaf])) return {};
    return {std::partition_point(row, row + leaf, std::not_fn(low)) - row,
            std::partition_point(row + leaf + 1, row + size(), low) - row};
  }

  /// How differently the components of two leaves grow. It only guides the search.
  [[nodiscard]] double unlikeness(Index leaf, const SmallTree& other, Index other_leaf) const {
    double sum = 0;
    for (std::size_t i = 0; i < kSizes.size(); ++i) {
      sum += std::abs(growths_[leaf][i] - other.growths_[other_leaf][i]);
    }
    return sum;
  }

  /// Whether the two subtrees that meet where u and v do can be swapped so that u becomes v.
  [[nodiscard]] bool are_twins(Index u, Index v) const {
    const double top = meetings(u)[v];
    const auto meeting = [&](Index leaf, Index step) {
      return leaf + step < 0 || leaf + step >= size() ? top
                                                      : std::min(top, meetings(leaf)[leaf + step]);
    };
    const auto same_bar = [](const LeafBar& a, const LeafBar& b) {
      return a.degree == b.degree && a.birth == b.birth && a.death == b.death;
    };
    for (const Index step : {-1, 1}) {
      for (Index a = u, b = v;; a += step, b += step) {
        if (heights[a] != heights[b] || meeting(a, step) != meeting(b, step) ||
            !std::ranges::equal(bars_on(a), bars_on(b), same_bar)) {
          return false;
        }
        if (meeting(a, step) == top) break;
      }
    }
    return true;
  }

 private:
  static constexpr std::array<Index, 12> kSizes = {1, 2, 3, 4, 6, 9, 14, 22, 36, 64, 128, 256};
  /// The height at which a leaf's component reaches each of the sizes, or is the whole tree.
  using Growth = std::array<double, kSizes.size()>;

  [[nodiscard]] Growth growth_of(Index leaf) const {
    constexpr double kLowest = -1e300;
    const double* row = meetings(leaf);
    Growth growth{};
    double height = row[leaf];
    for (Index i = 0, begin = leaf, end = leaf + 1; i < std::ssize(kSizes); ++i) {
      while (end - begin < std::min(kSizes[i], size())) {
        const bool goes_left = end == size() || (begin > 0 && row[begin - 1] < row[end]);
        height = row[goes_left ? --begin : end++];
      }
      growth[i] = std::max(height, kLowest);
    }
    return growth;
  }

  std::vector<double> meetings_;
  std::vector<Index> bar_starts_;
  std::vector<Growth> growths_;
};

using TreePair = std::array<SmallTree, 2>;

/// For each leaf of either tree a leaf of the other, or -1 where it is not chosen yet.
using LeafMaps = std::array<std::vector<Index>, 2>;

}  // namespace cofacet::detail
