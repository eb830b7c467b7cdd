// A depth-first search that chooses an image for one leaf at a time, and strikes out the options of
// all other leaves that disagree. It takes next the leaf with the fewest options for its share in
// past failures (Boussemart et al. 2004), and restarts now and then to profit from those.

#include "forest/interleaving/map_search.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>
#include <utility>

namespace cofacet::detail {
namespace {

struct Leaf {
  int side;
  Index number;
  bool is_long;
  double weight;
  /// The oldest leaf below each point of the other tree, ε higher. The first `open` remain.
  std::vector<Index> options = {};
  Index open = 0;
};

class MapSearch {
 public:
  MapSearch(const TreePair& trees, const LeafMaps& hints, Tolerance& tolerance, StepBudget& budget)
      : trees_(trees),
        hints_(hints),
        tolerance_(tolerance),
        budget_(budget),
        maps_{std::vector<Index>(trees[0].size(), -1), std::vector<Index>(trees[1].size(), -1)},
        matching_(trees, maps_, tolerance, budget) {
    for (const int side : {0, 1}) {
      for (Index number = 0; number < trees[side].size(); ++number) add_leaf(side, number);
    }
    std::ranges::stable_sort(leaves_, std::greater(), [&](const Leaf& leaf) {
      return rise(trees[leaf.side].deaths[leaf.number], trees[leaf.side].heights[leaf.number]);
    });
  }

  [[nodiscard]] Verdict run() {
    if (std::ranges::count(leaves_, 0, &Leaf::open) > 0 || matching_.test() == Verdict::kNo) {
      return Verdict::kNo;
    }
    Index failures = 0;
    Index next_restart = 16;
    while (!budget_.is_used_up()) {
      Leaf* leaf = most_constrained();
      if (leaf == nullptr) return Verdict::kYes;
      if (choose(*leaf, best_option(*leaf))) continue;
      if (!refute_last_choice()) return is_proof_ ? Verdict::kNo : Verdict::kUnknown;
      if (++failures < next_restart) continue;
      next_restart += next_restart / 2;
      while (!choices_.empty()) undo_last_choice();
    }
    return Verdict::kUnknown;
  }

  [[nodiscard]] const LeafMaps& maps() const { return maps_; }

 private:
  struct Choice {
    Leaf* leaf;
    std::size_t trail_size;
  };

  void add_leaf(int side, Index number) {
    const SmallTree& tree = trees_[side];
    const SmallTree& other = trees_[1 - side];
    const double height = tree.heights[number];
    const bool is_long = !tolerance_.within_twice(tree.deaths[number], height);
    const bool has_bars = !tree.bars_on(number).empty();
    Leaf leaf{side, number, is_long, is_long || has_bars ? 1 : kWeightOfShortLeaves};
    for (Index option = 0; option < other.size(); ++option) {
      if (tolerance_.within(other.heights[option], height) &&
          !tolerance_.within(other.deaths[option], height)) {
        leaf.options.push_back(option);
      }
    }
    budget_.spend(other.size());
    leaf.open = std::ssize(leaf.options);
    unmapped_with_bars_ += Index{has_bars};
    leaves_.push_back(std::move(leaf));
  }

  [[nodiscard]] Index& image(const Leaf& leaf) { return maps_[leaf.side][leaf.number]; }
  [[nodiscard]] bool has_bars(const Leaf& leaf) const {
    return !trees_[leaf.side].bars_on(leaf.number).empty();
  }

  Leaf* most_constrained() {
    Leaf* best = nullptr;
    double least = kNever;
    for (Leaf& leaf : leaves_) {
      if (image(leaf) >= 0) continue;
      if (leaf.open == 1) return &leaf;
      if (const double score = static_cast<double>(leaf.open) / leaf.weight; score < least) {
        least = score;
        best = &leaf;
      }
    }
    return best;
  }

  /// The nearest to its hint. Without one, a short leaf follows its elder, and a long one goes to
  /// the leaf whose bar is most like its own.
  [[nodiscard]] Index best_option(const Leaf& leaf) const {
    const SmallTree& tree = trees_[leaf.side];
    const SmallTree& other = trees_[1 - leaf.side];
    Index guide = hints_[leaf.side][leaf.number];
    if (guide < 0 && !leaf.is_long) guide = maps_[leaf.side][tree.elders[leaf.number]];
    return std::ranges::min(std::span(leaf.options).first(leaf.open), {}, [&](Index option) {
      return std::tuple(guide < 0 ? 0 : other.meetings(guide)[option],
                        apart(tree.heights[leaf.number], other.heights[option]) +
                            apart(tree.deaths[leaf.number], other.deaths[option]),
                        option);
    });
  }

  /// Keeps the options for which `agrees` holds. False if none is left.
  template <class Agrees>
  bool restrict(Leaf& leaf, const Agrees& agrees) {
    const Index before = leaf.open;
    for (Index i = 0; i < leaf.open;) {
      if (agrees(leaf.options[i])) {
        ++i;
      } else {
        std::swap(leaf.options[i], leaf.options[--leaf.open]);
      }
    }
    budget_.spend(before + 2);
    if (leaf.open < before) trail_.emplace_back(&leaf, before);
    return leaf.open > 0;
  }

  /// A map moves the meeting of two points up by at most ε, or else to 2 ε above where a point was
  /// before its way there and back.
  bool restrict_by(const Leaf& chosen, Leaf& leaf) {
    const double* from_leaf = trees_[chosen.side].meetings(chosen.number);
    const double* from_image = trees_[1 - chosen.side].meetings(image(chosen));
    const double chosen_height = from_leaf[chosen.number];
    const double height = trees_[leaf.side].heights[leaf.number];
    if (leaf.side == chosen.side) {
      const double ours = from_leaf[leaf.number];
      const bool may_merge = tolerance_.within_twice(ours, std::max(chosen_height, height));
      return restrict(leaf, [&](Index option) {
        return tolerance_.within(from_image[option], ours) &&
               (may_merge || tolerance_.within(ours, from_image[option]));
      });
    }
    const double theirs = from_image[leaf.number];
    const bool may_merge = tolerance_.within_twice(theirs, height);
    return restrict(leaf, [&](Index option) {
      const double ours = from_leaf[option];
      return (tolerance_.within(ours, theirs) || tolerance_.within_twice(ours, chosen_height)) &&
             (may_merge || tolerance_.within(theirs, ours));
    });
  }

  bool choose(Leaf& chosen, Index option) {
    choices_.push_back({&chosen, trail_.size()});
    image(chosen) = option;
    unmapped_with_bars_ -= Index{has_bars(chosen)};
    budget_.spend(std::ssize(leaves_));
    for (Leaf& leaf : leaves_) {
      if (image(leaf) >= 0 || restrict_by(chosen, leaf)) continue;
      ++leaf.weight;
      ++chosen.weight;
      return false;
    }
    if (!has_bars(chosen)) return true;
    const Verdict verdict = matching_.test();
    if (verdict == Verdict::kYes || (verdict == Verdict::kUnknown && unmapped_with_bars_ > 0)) {
      return true;
    }
    if (verdict == Verdict::kUnknown) is_proof_ = false;
    ++chosen.weight;
    return false;
  }

  void undo_last_choice() {
    const auto [leaf, trail_size] = choices_.back();
    choices_.pop_back();
    for (; trail_.size() > trail_size; trail_.pop_back()) {
      trail_.back().first->open = trail_.back().second;
    }
    image(*leaf) = -1;
    unmapped_with_bars_ += Index{has_bars(*leaf)};
  }

  /// Undoes choices until one has another option. False if none has.
  bool refute_last_choice() {
    while (!choices_.empty()) {
      Leaf& leaf = *choices_.back().leaf;
      std::vector<Index> refuted = {image(leaf)};
      undo_last_choice();
      for (std::size_t i = 0; i < refuted.size(); ++i) {
        restrict(leaf, [&](Index option) {
          if (option == refuted[i]) return false;
          if (!are_interchangeable(1 - leaf.side, option, refuted[i])) return true;
          refuted.push_back(option);
          return false;
        });
      }
      if (leaf.open > 0) return true;
    }
    return false;
  }

  /// Whether a symmetry of one tree swaps two leaves, and changes none of the choices made.
  bool are_interchangeable(int side, Index u, Index v) {
    const SmallTree& tree = trees_[side];
    if (!tree.are_twins(u, v)) return false;
    budget_.spend(std::ssize(choices_));
    return std::ranges::none_of(choices_, [&](const Choice& choice) {
      const Index used = choice.leaf->side == side ? choice.leaf->number : image(*choice.leaf);
      return std::min(tree.meetings(u)[used], tree.meetings(v)[used]) < tree.meetings(u)[v];
    });
  }

  static constexpr double kWeightOfShortLeaves = 0.01;

  const TreePair& trees_;
  const LeafMaps& hints_;
  Tolerance& tolerance_;
  StepBudget& budget_;
  LeafMaps maps_;
  BarMatching matching_;
  std::vector<Leaf> leaves_;
  std::vector<Choice> choices_;
  std::vector<std::pair<Leaf*, Index>> trail_;  // A leaf, and how many options it had.
  Index unmapped_with_bars_ = 0;
  bool is_proof_ = true;
};

}  // namespace

Verdict search_maps(const TreePair& trees, LeafMaps& hints, Tolerance& tolerance,
                    StepBudget& budget) {
  MapSearch search(trees, hints, tolerance, budget);
  const Verdict verdict = search.run();
  if (verdict == Verdict::kYes) hints = search.maps();
  return verdict;
}

}  // namespace cofacet::detail
