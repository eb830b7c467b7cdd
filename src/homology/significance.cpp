#include <cofacet/homology/significance.hpp>

#include <algorithm>
#include <cmath>
#include <numbers>

#include <cofacet/core/union_find.hpp>

namespace cofacet {
namespace {

struct Measured {
  Index position;
  double length;
  double log_ratio;
};

/// The value of log(death / birth) that noise rarely passes. In noise it is about exponential, with
/// a mean of e^gamma times its geometric mean. Ten made-up bars steady that in a small diagram.
double noise_ceiling(std::span<const Measured> bars, int degree) {
  constexpr double kPriorBars = 10;
  constexpr double kFalseAlarms = 0.05;
  double count = 0;
  double logs = kPriorBars * std::log(0.09 / degree);
  for (const Measured& bar : bars) {
    if (std::isinf(bar.log_ratio)) continue;
    logs += std::log(bar.log_ratio);
    ++count;
  }
  const double mean = std::exp(std::numbers::egamma + logs / (count + kPriorBars));
  return mean * std::log(std::max(count, kPriorBars) / kFalseAlarms);
}

/// How many of the longest bars lie above a clear step in length. This finds the loops of a torus,
/// which are not far past the ceiling. `bars` is sorted, longest first.
Index above_step(std::span<const Measured> bars, int degree) {
  constexpr Index kLongest = 20;
  constexpr Index kFollowing = 10;
  constexpr double kStep = 1.7;
  Index above = 0;
  for (Index i = 0; i < std::min(kLongest, std::ssize(bars) - kFollowing); ++i) {
    if (bars[i].log_ratio < std::numbers::ln2 / degree) break;
    if (bars[i].length >= kStep * bars[i + 1].length) above = i + 1;
  }
  return above;
}

}  // namespace

std::vector<Index> significant_bars(std::span<const Bar> bars, int degree, double end) {
  std::vector<Measured> measured;
  for (Index i = 0; i < std::ssize(bars); ++i) {
    const double death = std::min(bars[i].death, end);
    const double log_ratio = std::log(death / bars[i].birth);
    if (log_ratio > 0) measured.push_back({i, death - bars[i].birth, log_ratio});
  }
  std::ranges::stable_sort(measured, std::ranges::greater(), &Measured::length);
  const double ceiling = noise_ceiling(measured, degree);
  const Index above = above_step(measured, degree);
  std::vector<Index> significant;
  for (Index i = 0; i < std::ssize(measured); ++i) {
    if (i < above || measured[i].log_ratio > ceiling) significant.push_back(measured[i].position);
  }
  std::ranges::sort(significant);
  return significant;
}

Index smallest_piece(Index rows) { return std::max<Index>(5, ceil_div(rows, 100)); }

std::vector<bool> significant_gaps(Index rows, std::span<const WeightedEdge> forest) {
  struct Piece {
    Index size = 1;
    double total = 0;  // Of its edges, gaps aside.
    double core = 0;   // The longest edge that formed it or joined two pieces, gaps aside.
    [[nodiscard]] double scale() const { return std::max(core, total / static_cast<double>(size)); }
  };
  const Index least = smallest_piece(rows);
  std::vector<Piece> pieces(rows);
  UnionFind sets(rows);
  std::vector<bool> gaps;
  for (const auto& [u, v, length] : forest) {
    const Piece a = pieces[sets.find(u)];
    const Piece b = pieces[sets.find(v)];
    const bool both = a.size >= least && b.size >= least;
    const bool neither = a.size < least && b.size < least;
    const bool gap = both && length > 2 * std::max(a.scale(), b.scale());
    gaps.push_back(gap);
    double core = both ? std::max(a.core, b.core) : (a.size > b.size ? a : b).core;
    if (neither || (both && !gap)) core = length;
    sets.join(u, v);
    pieces[sets.find(u)] = {a.size + b.size, a.total + b.total + (gap ? 0 : length), core};
  }
  return gaps;
}

}  // namespace cofacet
