#pragma once

// Ranking from pairwise comparisons (Jiang, Lim, Yao and Ye 2011). docs/flows.md has the method.

#include <span>
#include <vector>

#include <cofacet/core/memory.hpp>
#include <cofacet/core/progress.hpp>

namespace cofacet {

/// A view of m comparisons among the items 0 to `items` - 1. Pairs may repeat, in either order.
struct Comparisons {
  Index items = 0;
  std::span<const Index> pairs;  ///< Shape (m, 2).
  /// By how much the first item beat the second; negative if it lost. Empty for wins, by 1 each.
  std::span<const double> margins = {};
  std::span<const double> weights = {};  ///< Empty for ones. A weight of 0 leaves a row out.
};

struct HodgeRankOptions {
  Index n_worst = 10;  ///< How many of the most inconsistent pairs and triangles to list.
  ProgressCallback progress = {};
};

struct HodgeRank {
  /// Their differences fit the margins by weighted least squares. The mean of a component is 0.
  std::vector<double> scores;
  /// The items by component, and within one from the highest score down.
  std::vector<Index> ranking;
  /// For each item its connected component, numbered from the largest.
  std::vector<Index> components;

  /// The shares of the weighted sum of the squared mean margins, which add up to 1: what the scores
  /// explain, what goes round triangles of compared items, and what goes only round longer cycles.
  double consistent = 1;
  double locally_cyclic = 0;
  double globally_cyclic = 0;

  /// The distinct pairs, of shape (p, 2), each rising and in lexicographic order. For each of them:
  Buffer<Vertex> pairs;
  Buffer<double> weights;          ///< the total weight;
  Buffer<double> margins;          ///< the mean margin of the first item over the second;
  Buffer<double> residuals;        ///< that, less the difference of their scores;
  Buffer<double> global_parts;     ///< and its globally cyclic part. Empty stands for zeros.
  std::vector<Index> worst_pairs;  ///< Rows of `pairs`, by falling weight times squared residual.

  /// Shape (t, 3): the triangles (a, b, c) with the largest sums of the margins of a over b, b over
  /// c and c over a. Those sums are `curls`, which are positive and fall.
  std::vector<Index> triangles;
  std::vector<double> curls;
  /// No triangle that is not listed has a larger sum. It is over the last of `curls` only if the
  /// search was cut short, on a dense graph where very many triangles come close.
  double curl_bound = 0;

  double residual = 0;  ///< The largest relative residual of the linear solves.
};

/// Scores the items, and says how far the comparisons disagree with every ranking. The triangles of
/// the graph are listed only if they are few beside its edges or its holes.
/// @throws std::invalid_argument, naming the row, on an item out of range or compared with itself,
/// a margin that is not finite or a bad weight; OutOfMemory; Cancelled.
[[nodiscard]] HodgeRank hodge_rank(const Comparisons& comparisons,
                                   const HodgeRankOptions& options = {});

}  // namespace cofacet
