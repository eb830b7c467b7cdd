#pragma once

#include <array>
#include <span>
#include <vector>

#include <cofacet/core/random.hpp>

#include "diagram/bar_tree.hpp"

namespace cofacet::detail {

/// Distinct bars, and how many copies there are of each.
struct Piles {
  BarTree tree;
  std::vector<Index> first;  ///< The copies of pile i are numbered from first[i] to first[i + 1].

  [[nodiscard]] Index size() const { return tree.size(); }
  [[nodiscard]] Index copies(Index pile) const { return first[pile + 1] - first[pile]; }
};

struct MoveCost {
  kernels::BarCost between;
  double diagonal_factor = 1;  ///< The distance to the diagonal, over half the length.
  double most = kInfinity;     ///< More than the whole matching costs.

  /// The cost of sending a bar to the diagonal, or `most` if that is less.
  [[nodiscard]] double to_diagonal(Bar bar) const;
};

/// The cheapest matching of two sets of piles, by shortest augmenting paths among all pairs.
///
/// Each pile has a potential. The potentials of two piles sum to at most their cost, and to exactly
/// that if they are matched; none exceeds its pile's cost to the diagonal. So the matching is
/// optimal once every pile with unmatched copies has reached that limit.
class Transport {
 public:
  Transport(const Piles& a, const Piles& b, const MoveCost& cost, Monitor& monitor);

  /// Guesses the potentials from the solution of a similar problem, and not as zeros.
  void start_near(Transport& similar);

  /// Starts afresh from the present potentials, cut to at most `largest` in size.
  void start_within(double largest);

  /// Returns false, unfinished, after visiting `patience` piles.
  bool solve(Index patience);

  /// The size of the largest potential at the start. Rounding errors are in proportion to it.
  [[nodiscard]] double largest_guess() const { return largest_guess_; }

  /// For each copy in `a`, its copy in `b`, or -1.
  [[nodiscard]] Partners partners() const;

 private:
  struct Link {
    Index pile;
    Index amount;
  };

  struct Side {
    Side(const Piles& piles, const MoveCost& cost);
    [[nodiscard]] std::span<const Link> links_of(Index pile) const {
      return {&links[piles.first[pile]], static_cast<std::size_t>(states[pile].links)};
    }
    [[nodiscard]] Index amount(Index pile, Index other) const;
    void add(Index pile, Index other, Index amount);

    struct State {
      double limit;
      Index spare;  // Unmatched copies.
      Index links;
      Index via;  // The pile from which the search reached this one, or kUnreached.
    };
    const Piles& piles;
    WeightedBars potentials;
    std::vector<State> states;
    std::vector<Link> links;          // A pile has at most as many as it has copies.
    std::vector<std::uint32_t> open;  // Bits for the piles with spare copies.
  };

  struct Visit {
    Index pile;
    double distance;
  };

  void raise_to_limits(Side& side, Side& from, bool match);
  bool satisfy(Side& rows, Side& columns, Index patience);
  void search(Side& rows, Side& columns, Index start);
  void reach(Side& rows, Side& columns, Visit row, Index via);
  void relax(Side& rows, const Side& columns, Visit row);
  void augment(Side& rows, Side& columns, Index start);
  void finish_search(Side& rows, Side& columns);

  const kernels::BarSearchTable& search_ = *kernels::active().bar_search;
  MoveCost cost_;
  Monitor& monitor_;
  Side a_;
  Side b_;
  double largest_guess_ = 0;
  Index visits_ = 0;

  Buffer<double> labels_;
  Buffer<double> least_;
  Buffer<Index> sources_;
  std::vector<Index> slot_of_leaf_;
  std::vector<Index> leaf_of_slot_;
  kernels::Frontier frontier_{};
  std::vector<Visit> reached_rows_;
  std::vector<Visit> settled_columns_;
  Index leaving_row_ = -1;  // Where the best path goes to the diagonal, unless it ends at a column.
  double typical_length_ = 0;
};

}  // namespace cofacet::detail
